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
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/discovery/ctest/entries.h"
#include "gtest_parallel/drivers/batch_link.h"
#include "gtest_parallel/drivers/command/entry_forks.h"
#include "gtest_parallel/drivers/command/inner_tests.h"
#include "gtest_parallel/drivers/command/judge.h"
#include "gtest_parallel/drivers/command/running_mark.h"
#include "gtest_parallel/drivers/stock/printout.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/temp_folder.h"
#include "gtest_parallel/os/terminal.h"

namespace gtest_parallel::internal {
namespace {

// How often a pipe that the program has passed on is checked for its end.
constexpr Duration kBetweenLooksAtWriters = std::chrono::milliseconds(2);

// Has GoogleTest write no XML or JSON.
void WithholdReports(os::Command& command) {
  RemoveFlag(command.arguments, "output");
  command.variables.erase("GTEST_OUTPUT");
  command.variables.erase("XML_OUTPUT_FILE");
}

// Runs a program once, as one test: a named one, or an entry of a build tree.
class CommandLink final : public BatchLink {
 public:
  // `ended` counts the driver's programs that have run.
  CommandLink(LinkSetup link_setup, uint64_t& ended,
              const EntryListener& listener, Templates& templates,
              const std::string& folder)
      : BatchLink(std::move(link_setup)),
        ended_(ended),
        listener_(listener),
        templates_(templates),
        stem_(absl::StrCat(folder, "/", setup().request.uuid)) {
    if (!setup().target.hears_tests) return;
    printed_.emplace(setup().log);
    auto& echo = setup().log.echo();
    if (echo && !listener_.echoes_all)
      echo = EchoWithoutPrinter(std::move(echo));
  }
  CommandLink(const CommandLink&) = delete;
  CommandLink& operator=(const CommandLink&) = delete;
  ~CommandLink() override {
    if (has_flag_file_) os::RemoveFile(stem_ + ".flags");
  }

  void AddDescriptors(std::vector<int>& /*descriptors*/) const override {}
  Duration Patience() const override {
    if (!announced_) return {};
    return awaits_writers_ ? kBetweenLooksAtWriters : BatchLink::Patience();
  }
  void Peek() override {
    if (!printed_) BatchLink::Peek();
  }
  // CTest ends nothing that an entry has started, unless it stops the entry.
  bool LeavesProcesses() const override {
    return entry_ != nullptr && !is_stopped_;
  }

  bool ShowsStacks() const override {
    return setup().target.entry_library && binary().abilities.shows_stacks;
  }

  void Stop(Force force) override {
    if (has_child() && force == Force::kStacks && !ShowsStacks()) return;
    is_stopped_ = true;
    if (force == Force::kKill || !has_child() ||
        properties_->timeout_signal_name.empty())
      return BatchLink::Stop(force);
    os::SignalByName(process_id(), properties_->timeout_signal_name);
  }

 private:
  absl::Status CheckEntry(const std::string& folder) const {
    if (!entry_->refusal.empty())
      return absl::InvalidArgumentError(entry_->refusal);
    if (absl::Status status = ChangesOf(*properties_, {}).status();
        !status.ok())
      return status;
    if (const std::optional<std::string> file = MissingFile(*properties_))
      return absl::NotFoundError(absl::StrCat(*file, kOfRequiredFile));
    if (!os::IsFolder(folder))
      return absl::NotFoundError(
          absl::StrCat(kOfWorkingFolder, folder, " does not exist"));
    return absl::OkStatus();
  }

  absl::Status Prepare(const Lease& lease, os::Command& command) override {
    test_ = lease.tests.front();
    entry_ = setup().catalog.tests[test_].entry.get();
    if (entry_ == nullptr) return absl::OkStatus();
    properties_ = entry_->properties;
    if (absl::Status status = CheckEntry(command.folder); !status.ok())
      return status;
    const Target& target = setup().target;
    command.arguments = entry_->command.empty()
                            ? target.find_command(*entry_, ended_)
                            : entry_->command;
    if (command.arguments.empty())
      return absl::NotFoundError(kOfMissingProgram);
    command.program = command.arguments.front();
    command.may_be_script = true;
    // A script around the binary may fail for lack of its report.
    if (!target.writes_entry_reports && binary().abilities.takes_filter)
      WithholdReports(command);
    // A process that read our terminal from the background would be stopped.
    if (!os::StdinIsTerminal()) command.input = 0;
    if (printed_) mark_.emplace(stem_ + ".running", command.variables);
    return AddFlags(lease.filter, command.arguments);
  }

  // Only what the user has asked for changes the arguments, or a crash.
  absl::Status AddFlags(const std::string& filter,
                        std::vector<std::string>& arguments) {
    std::vector<std::string> flags = setup().target.entry_flags;
    if (std::count(flags.begin(), flags.end(), "--gtest_shuffle") > 0)
      flags.push_back(
          absl::StrCat("--gtest_random_seed=", setup().request.seed));
    if (!filter.empty()) {
      const auto is_filter = [](const std::string& word) {
        return absl::StartsWith(word, "--gtest_filter=");
      };
      arguments.erase(
          std::remove_if(arguments.begin(), arguments.end(), is_filter),
          arguments.end());
      flags.push_back("--gtest_filter=" + filter);
    }
    has_flag_file_ = filter.size() > kLongestFilterArgument;
    if (has_flag_file_) {
      absl::Status written =
          os::WriteAtomically(stem_ + ".flags", os::Access::kOwnerOnly,
                              [&](std::ostream& out) { out << flags.back(); });
      if (!written.ok()) return written;
      flags.back() = absl::StrCat("--gtest_flagfile=", stem_, ".flags");
    }
    // Right after the program, since a main may take its last argument.
    const auto program =
        std::find(arguments.begin(), arguments.end(), setup().target.program);
    if (program != arguments.end())
      arguments.insert(program + 1, flags.begin(), flags.end());
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<Child>> Start(const Lease& lease,
                                               os::Command command) override {
    return entry_ == nullptr ? BatchLink::Start(lease, std::move(command))
                             : StartEntry(lease, std::move(command), setup(),
                                          templates_, forked_);
  }

  void Announce() {
    if (std::exchange(announced_, true)) return;
    started_at_ = setup().clock.Now().wall;
    Hear(EnvironmentsSetUp());
    Hear(TestStarted{test_});
  }

  bool ReadFromProcess() override {
    Announce();
    if (printed_) FollowTests();
    if (has_matched_ || properties_->timeout_match.empty()) return false;
    const os::LogFile& log = setup().log.file();
    std::string text = log.Read(searched_, log.Size());
    text.resize(text.rfind('\n') + 1);
    searched_ += text.size();
    has_matched_ =
        !text.empty() && FirstFound(properties_->timeout_match, text);
    if (has_matched_) Hear(LimitReplaced{properties_->timeout_after_match});
    return false;
  }

  void FollowTests() {
    const size_t known = printed_->stretches().size();
    printed_->Read(setup().clock.Now().wall - started_at_);
    if (printed_->stretches().size() == known) return;
    setup().log.StartCountingAt(printed_->stretches().back().begin);
    if (setup().catalog.IsWholeEntry(test_))
      Hear(InnerTestStarted{printed_->running()});
  }

  // As under CTest, an entry is over when its output is.
  std::optional<Event> End() override {
    std::optional<Event> end = BatchLink::End();
    // A GoogleTest that the program has left running may write the file later.
    if (end && mark_ && !awaits_writers_) was_running_ = mark_->IsRunning();
    awaits_writers_ =
        end && has_child() && LeavesProcesses() && setup().log.HasWriters();
    return awaits_writers_ ? std::nullopt : end;
  }

  // To CTest, an entry that cannot start has failed.
  Heard Conclude(Event last) override {
    const auto* const refusal = std::get_if<NotStarted>(&last);
    if (refusal == nullptr || (refusal->out_of_resources && !announced_) ||
        entry_ == nullptr)
      return BatchLink::Conclude(std::move(last));
    Announce();
    return Finish({Outcome::kFailed, kNotRunOpening + refusal->message}, {});
  }

  Heard ConcludeProcess(Exited exited) override {
    ++ended_;
    if (forked_.parent) Hear(std::move(forked_));
    LogReader& log = setup().log;
    const uint64_t size = log.file().Size();
    if (listener_.ended && entry_ != nullptr)
      listener_.ended(*entry_, {setup().request.process, exited.status,
                                setup().clock.Now().wall - started_at_,
                                TextOf(log.Read(0, size))});
    EntryEnd end = {exited.status, std::nullopt,
                    !setup().catalog.IsWholeEntry(test_), was_running_};
    if (exited.status.code && !is_stopped_) {
      end.ruling = JudgeExit(
          *properties_, *exited.status.code,
          ReadsOutput(*properties_)
              ? log.file().Read(0, std::min<uint64_t>(size, kMaxReportBytes))
              : "");
    }
    Excerpt output;
    if (printed_) {
      FollowTests();
      EntryPrinted printed = Interpret(*printed_, end);
      if (end.ruling) Hear(InnerTestStarted());
      Hear(std::move(printed));
      log.CatchUp();
    } else {
      output = log.TakeUpTo(size);
    }
    if (!end.ruling)
      return {exited, setup().clock.Now().wall, std::move(output)};
    return Finish(*std::move(end.ruling), std::move(output));
  }

  Heard Finish(Ruling ruling, Excerpt output) {
    const Duration now = setup().clock.Now().wall;
    TestFinished finished = {test_, ruling.outcome};
    if (ruling.outcome == Outcome::kFailed && entry_ != nullptr) {
      finished.cause = std::move(ruling.why);
    } else if (!ruling.why.empty()) {
      Part part = MakePart(ruling.outcome == Outcome::kSkipped, binary().path,
                           -1, ruling.why);
      setup().hear(
          {PartRecorded{std::move(part)}, now, std::exchange(output, {})});
    }
    setup().hear({std::move(finished), now, std::move(output)});
    Hear(PhaseEntered{Phase::kExit, 0});
    return {Exited{{"", 0}}, now, {}};
  }

  uint64_t& ended_;
  const EntryListener& listener_;
  Templates& templates_;
  const std::string stem_;  // Of its files.
  TestId test_ = 0;
  const Entry* entry_ = nullptr;
  std::shared_ptr<const EntryProperties> properties_ =
      std::make_shared<EntryProperties>();
  std::optional<PrintedTests> printed_;
  std::optional<RunningMark> mark_;
  std::optional<bool> was_running_;  // GoogleTest, when the process ended.
  WasForked forked_;
  Duration started_at_{};
  uint64_t searched_ = 0;
  bool announced_ = false;
  bool has_matched_ = false;
  bool has_flag_file_ = false;
  bool awaits_writers_ = false;
  bool is_stopped_ = false;
};

class CommandDriver final : public Driver {
 public:
  explicit CommandDriver(EntryListener listener)
      : listener_(std::move(listener)) {}

 private:
  bool TakeUnlisted(const std::string& name, Finding& finding) override {
    Binary& binary = finding.catalog.binaries.emplace_back();
    binary.abilities = kCommand;
    binary.collection_hash = Hash().Add(name).value();
    finding.catalog.AddSuite(name, std::nullopt);
    finding.catalog.AddTest("main", "", 0);
    return true;
  }

  absl::StatusOr<std::unique_ptr<Link>> Start(LinkSetup setup) override {
    if (!folder_) {
      auto folder = os::TempFolder::CreateUnique(setup.folder + "/");
      if (!folder.ok()) return folder.status();
      folder->Admit(os::TempFolder::Guests::kWrite);
      folder_ = *std::move(folder);
    }
    return std::make_unique<CommandLink>(std::move(setup), ended_, listener_,
                                         templates_, folder_->path());
  }

  void AddDescriptors(std::vector<int>& descriptors) const override {
    templates_.AddDescriptors(descriptors);
  }
  bool Read() override { return templates_.Read(); }
  void Release() override {
    templates_.Release();
    folder_.reset();
  }

  const EntryListener listener_;
  uint64_t ended_ = 0;
  Templates templates_;
  std::optional<os::TempFolder> folder_;  // For the files of its links.
};

}  // namespace

std::shared_ptr<Driver> MakeCommandDriver(EntryListener listener) {
  return std::make_shared<CommandDriver>(std::move(listener));
}

}  // namespace gtest_parallel::internal
