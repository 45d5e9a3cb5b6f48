#include "gtest_parallel/drivers/command/command_driver.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/discovery/ctest/entries.h"
#include "gtest_parallel/drivers/batch_link.h"
#include "gtest_parallel/drivers/command/judge.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/limits.h"

namespace gtest_parallel::internal {
namespace {

// How often the output is searched for a TIMEOUT_AFTER_MATCH.
constexpr Duration kBetweenSearches = std::chrono::milliseconds(10);

class CommandLink final : public BatchLink {
 public:
  using BatchLink::BatchLink;

  void AddDescriptors(std::vector<int>& /*descriptors*/) const override {}
  Duration Patience() const override {
    if (!announced_) return {};
    return AwaitsMatch() ? kBetweenSearches : BatchLink::Patience();
  }

  void Stop(Force force) override {
    if (force == Force::kKill || !has_child() ||
        properties_->timeout_signal_name.empty())
      return BatchLink::Stop(force);
    os::SignalByName(process_id(), properties_->timeout_signal_name);
  }

 private:
  absl::Status Prepare(const Lease& lease, os::Command& command) override {
    test_ = lease.tests.front();
    entry_ = setup().catalog.tests[test_].entry.get();
    if (entry_ == nullptr) return absl::OkStatus();
    // GoogleTest's own lines then tell a skip.
    if (!RunsEntry(setup().request.purpose)) properties_ = entry_->properties;
    if (absl::Status status = ChangesOf(*properties_, {}).status();
        !status.ok())
      return status;
    if (const std::optional<std::string> file = MissingFile(*properties_))
      return absl::NotFoundError(
          absl::StrCat(*file, ", one of its REQUIRED_FILES, does not exist"));
    if (!os::IsFolder(command.folder))
      return absl::NotFoundError(absl::StrCat(
          "its WORKING_DIRECTORY ", command.folder, " does not exist"));
    const auto& find_command = setup().target.find_command;
    command.arguments = entry_->command.empty() && find_command
                            ? find_command(*entry_)
                            : entry_->command;
    if (command.arguments.empty())
      return absl::NotFoundError(
          "its program is not built, or cannot be found");
    command.program = command.arguments.front();
    command.may_be_script = true;
    if (setup().request.purpose == Purpose::kPartOfEntry) {
      const std::string filter = ExactFilter(setup().catalog, lease.tests);
      if (filter.size() <= kLongestFilterArgument)
        command.arguments.push_back("--gtest_filter=" + filter);
    }
    return absl::OkStatus();
  }

  void Announce() {
    if (std::exchange(announced_, true)) return;
    Hear(EnvironmentsSetUp());
    Hear(TestStarted{test_});
  }

  bool AwaitsMatch() const {
    return !has_matched_ && !properties_->timeout_match.empty();
  }

  bool ReadFromProcess() override {
    Announce();
    if (!AwaitsMatch()) return false;
    const os::LogFile& log = setup().log.file();
    const uint64_t size = log.Size();
    std::string text = log.Read(searched_, size);
    text.resize(text.rfind('\n') + 1);
    searched_ += text.size();
    has_matched_ =
        !text.empty() && FirstFound(properties_->timeout_match, text);
    if (has_matched_) Hear(LimitReplaced{properties_->timeout_after_match});
    return false;
  }

  // To CTest, an entry that cannot start has failed.
  Heard Conclude(Event last) override {
    const auto* const refusal = std::get_if<NotStarted>(&last);
    if (refusal == nullptr || refusal->out_of_resources || entry_ == nullptr)
      return BatchLink::Conclude(std::move(last));
    Announce();
    return Finish({Outcome::kFailed, kNotRunOpening + refusal->message}, {});
  }

  Heard ConcludeProcess(Exited exited) override {
    LogReader& log = setup().log;
    const uint64_t size = log.file().Size();
    const std::string all =
        ReadsOutput(*properties_)
            ? log.file().Read(0, std::min<uint64_t>(size, kMaxReportBytes))
            : "";
    Excerpt output = log.TakeUpTo(size);
    if (!exited.status.code)
      return {exited, setup().clock.Now().wall, std::move(output)};
    return Finish(JudgeExit(*properties_, *exited.status.code, all),
                  std::move(output));
  }

  Heard Finish(Judgement judgement, Excerpt output) {
    const Duration now = setup().clock.Now().wall;
    TestFinished finished = {test_, judgement.outcome};
    if (judgement.outcome == Outcome::kFailed && entry_ != nullptr) {
      finished.cause = std::move(judgement.why);
    } else if (judgement.outcome != Outcome::kPassed) {
      Part part = MakePart(judgement.outcome == Outcome::kSkipped,
                           binary().path, -1, judgement.why);
      setup().hear(
          {PartRecorded{std::move(part)}, now, std::exchange(output, {})});
    }
    setup().hear({std::move(finished), now, std::move(output)});
    Hear(PhaseEntered{Phase::kExit, 0});
    return {Exited{{"", 0}}, now, {}};
  }

  TestId test_ = 0;
  const Entry* entry_ = nullptr;
  std::shared_ptr<const EntryProperties> properties_ =
      std::make_shared<EntryProperties>();
  bool announced_ = false;
  bool has_matched_ = false;
  uint64_t searched_ = 0;
};

class CommandDriver final : public Driver {
  bool TakeUnlisted(const std::string& name, Finding& finding) override {
    Binary& binary = finding.catalog.binaries.emplace_back();
    binary.abilities = kCommand;
    binary.collection_hash = Hash().Add(name).value();
    finding.catalog.AddSuite(name, std::nullopt);
    finding.catalog.AddTest("main", "", 0);
    return true;
  }

  absl::StatusOr<std::unique_ptr<Link>> Start(LinkSetup setup) override {
    return std::make_unique<CommandLink>(std::move(setup));
  }
};

}  // namespace

std::shared_ptr<Driver> MakeCommandDriver() {
  return std::make_shared<CommandDriver>();
}

}  // namespace gtest_parallel::internal
