#include "gtest_parallel/coordinator/reporters.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/socket.h"
#include "gtest_parallel/report/console.h"
#include "gtest_parallel/report/result_stream.h"

namespace gtest_parallel::internal {
namespace {

class Both final : public Reporter {
 public:
  Both(std::unique_ptr<Reporter> first, std::unique_ptr<Reporter> second)
      : first_(std::move(first)), second_(std::move(second)) {}

  void RunStarted(const RunRecord& record) override {
    Tell(&Reporter::RunStarted, record);
  }
  void IterationStarted(int64_t iteration, int seed) override {
    Tell(&Reporter::IterationStarted, iteration, seed);
  }
  void TestStarted(int worker, TestId test) override {
    Tell(&Reporter::TestStarted, worker, test);
  }
  void AttemptSoFar(TestId test, const Attempt& attempt) override {
    Tell(&Reporter::AttemptSoFar, test, attempt);
  }
  void AttemptFailed(const TestResult& result) override {
    Tell(&Reporter::AttemptFailed, result);
  }
  void TestSettled(const TestResult& result, bool new_attempt) override {
    Tell(&Reporter::TestSettled, result, new_attempt);
  }
  void WorkerLeftTest(int worker) override {
    Tell(&Reporter::WorkerLeftTest, worker);
  }
  void PhasePrinted(int worker, absl::string_view output) override {
    Tell(&Reporter::PhasePrinted, worker, output);
  }
  void OutputArrived(int worker, absl::string_view bytes) override {
    Tell(&Reporter::OutputArrived, worker, bytes);
  }
  void ErrorRecorded(const RunError& error) override {
    Tell(&Reporter::ErrorRecorded, error);
  }
  void Noticed(absl::string_view line) override {
    Tell(&Reporter::Noticed, line);
  }
  void Warned(absl::string_view line) override {
    Tell(&Reporter::Warned, line);
  }
  void Flush(Duration now) override { Tell(&Reporter::Flush, now); }
  void RunFinished(const RunRecord& record) override {
    Tell(&Reporter::RunFinished, record);
  }

 private:
  template <typename Method, typename... Arguments>
  void Tell(Method method, const Arguments&... arguments) {
    (*first_.*method)(arguments...);
    (*second_.*method)(arguments...);
  }

  std::unique_ptr<Reporter> first_;
  std::unique_ptr<Reporter> second_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Reporter>> OpenReporters(
    const Settings& settings, const GoogleTestFlags& flags, bool in_process) {
  std::unique_ptr<Reporter> console =
      MakeConsole(settings.console, flags, in_process);
  const std::string& target = flags.stream_result_to;
  if (target.empty()) return console;
  const size_t colon = target.find(':');
  absl::StatusOr<os::Descriptor> socket =
      colon == std::string::npos
          ? absl::InvalidArgumentError(
                absl::StrCat(target, " is not HOST:PORT"))
          : os::ConnectTcp(target.substr(0, colon), target.substr(colon + 1));
  if (!socket.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--gtest_stream_result_to: ", socket.status().message()));
  }
  const auto send = [shared = std::make_shared<os::Descriptor>(
                         *std::move(socket))](absl::string_view lines) {
    // A listener that has gone, or is slow, is no test's fault.
    const os::Stall stall;
    os::Send(*shared, lines);
  };
  return std::make_unique<Both>(std::move(console), MakeResultStream(send));
}

}  // namespace gtest_parallel::internal
