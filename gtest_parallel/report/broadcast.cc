#include "gtest_parallel/report/broadcast.h"

#include <cstdint>
#include <utility>

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {
namespace {

class Broadcaster final : public Reporter {
 public:
  explicit Broadcaster(std::vector<std::shared_ptr<Reporter>> all)
      : all_(std::move(all)) {}

  void RunStarted(const RunRecord& record) override {
    for (const auto& each : all_) each->RunStarted(record);
  }
  void IterationStarted(int64_t iteration, int seed) override {
    for (const auto& each : all_) each->IterationStarted(iteration, seed);
  }
  void BinaryAdded(BinaryId binary) override {
    for (const auto& each : all_) each->BinaryAdded(binary);
  }
  void TestStarted(int worker, TestId test) override {
    for (const auto& each : all_) each->TestStarted(worker, test);
  }
  void AttemptSoFar(TestId test, const Attempt& attempt) override {
    for (const auto& each : all_) each->AttemptSoFar(test, attempt);
  }
  void AttemptFailed(const TestResult& result) override {
    for (const auto& each : all_) each->AttemptFailed(result);
  }
  void TestSettled(const TestResult& result, bool new_attempt) override {
    for (const auto& each : all_) each->TestSettled(result, new_attempt);
  }
  void WorkerLeftTest(int worker) override {
    for (const auto& each : all_) each->WorkerLeftTest(worker);
  }
  void PhasePrinted(int worker, absl::string_view output) override {
    for (const auto& each : all_) each->PhasePrinted(worker, output);
  }
  void OutputArrived(int worker, absl::string_view bytes) override {
    for (const auto& each : all_) each->OutputArrived(worker, bytes);
  }
  void ErrorRecorded(const RunError& error) override {
    for (const auto& each : all_) each->ErrorRecorded(error);
  }
  void Noticed(absl::string_view line) override {
    for (const auto& each : all_) each->Noticed(line);
  }
  void Warned(absl::string_view line) override {
    for (const auto& each : all_) each->Warned(line);
  }
  void StacksArrived(absl::string_view stacks) override {
    for (const auto& each : all_) each->StacksArrived(stacks);
  }
  void Flush(Duration now) override {
    for (const auto& each : all_) each->Flush(now);
  }
  void RunFinished(const RunRecord& record) override {
    for (const auto& each : all_) each->RunFinished(record);
  }

 private:
  const std::vector<std::shared_ptr<Reporter>> all_;
};

}  // namespace

std::unique_ptr<Reporter> Broadcast(
    std::unique_ptr<Reporter> first,
    std::vector<std::shared_ptr<Reporter>> others) {
  if (others.empty()) return first;
  others.insert(others.begin(), std::move(first));
  return std::make_unique<Broadcaster>(std::move(others));
}

}  // namespace gtest_parallel::internal
