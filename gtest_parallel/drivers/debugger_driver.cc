#include "gtest_parallel/drivers/debugger_driver.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/drivers/link.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/signals.h"

namespace gtest_parallel::internal {
namespace {

using CommandWords = std::vector<std::string>;

// How many of the first words only set variables or a folder for the rest, as
// in "cmake -E env A=1 PROGRAM". A debugger that stood before them would load
// the symbols of the wrong program.
size_t LengthOfPreamble(const CommandWords& words) {
  const auto is = [&](size_t at, absl::string_view word) {
    return at < words.size() && os::BaseName(words[at]) == word;
  };
  for (size_t start = 0;;) {
    size_t at = start + (is(start, "cmake") && is(start + 1, "-E") ? 2 : 0);
    if (at > start && is(at, "chdir")) {
      at += 2;
    } else if (is(at, "env")) {
      for (++at; at < words.size() && (absl::StartsWith(words[at], "-") ||
                                       absl::StrContains(words[at], '='));)
        at += is(at, "-u") || is(at, "-C") ? 2U : 1U;
    } else {
      return start;
    }
    if (at >= words.size()) return start;
    start = at;
  }
}

bool IsFilterFlag(const std::string& word) {
  return absl::StartsWith(word, "--gtest_filter=");
}

absl::StatusOr<CommandWords> WordsOfEntry(const Debugging& debugging,
                                          const Target& target) {
  const Entry& entry = *debugging.entry;
  if (!entry.refusal.empty()) return absl::InvalidArgumentError(entry.refusal);
  if (!os::IsFolder(target.folder)) {
    return absl::NotFoundError(absl::StrCat("its WORKING_DIRECTORY ",
                                            target.folder, " does not exist"));
  }
  // A set-up may have built it just now, so no earlier answer will do.
  CommandWords words = entry.command.empty()
                           ? target.find_command(entry, UINT64_MAX)
                           : entry.command;
  if (words.empty()) return absl::NotFoundError(kOfMissingProgram);
  const CommandWords& flags = debugging.flags;
  if (std::any_of(flags.begin(), flags.end(), IsFilterFlag))
    words.erase(std::remove_if(words.begin(), words.end(), IsFilterFlag),
                words.end());
  const auto program = std::find(words.begin(), words.end(), target.program);
  if (program != words.end())
    words.insert(program + 1, flags.begin(), flags.end());
  return words;
}

class DebuggerLink final : public Link {
 public:
  DebuggerLink(LinkSetup link_setup, Debugging& debugging)
      : Link(std::move(link_setup)), debugging_(debugging) {}

  void AddDescriptors(std::vector<int>& /*descriptors*/) const override {}
  Duration Patience() const override { return process_ ? kNever : Duration(); }
  bool ShowsStacks() const override { return false; }
  void Peek() override {}

  bool Read() override {
    if (!std::exchange(has_asked_, true)) Hear(LeaseWanted());
    return std::exchange(is_unannounced_, false) && Announce();
  }

  void Give(const Lease& lease) override {
    test_ = lease.tests.front();
    is_unannounced_ = is_served_ = true;
  }

  void Dismiss() override { is_served_ = true; }

  void Stop(Force force) override {
    is_served_ = true;
    if (process_ && force != Force::kStacks) {
      os::SignalByName(process_->family().process,
                       force == Force::kKill ? "SIGKILL" : "SIGTERM");
    }
  }

 private:
  bool Announce() {
    Hear(EnvironmentsSetUp());
    Hear(TestStarted{*test_});
    if (absl::Status started = Start(); !started.ok()) debugging_.end = started;
    return true;
  }

  absl::Status Start() {
    const Target& target = setup().target;
    os::Command command = std::move(setup().command);
    CommandWords& words = command.arguments;
    size_t place = 0;
    if (debugging_.entry != nullptr) {
      absl::StatusOr<CommandWords> own = WordsOfEntry(debugging_, target);
      if (!own.ok()) return own.status();
      words = *std::move(own);
      place = LengthOfPreamble(words);
    } else {
      words.insert(words.begin() + 1, debugging_.flags.begin(),
                   debugging_.flags.end());
      target.PlaceFlags(command);
    }
    words.insert(words.begin() + static_cast<ptrdiff_t>(place),
                 debugging_.debugger.begin(), debugging_.debugger.end());
    command.launcher.clear();
    command.program = words.front();
    command.in_foreground = true;
    debugging_.announce(command);
    unheeded_.emplace();
    absl::StatusOr<os::Process> process = os::Process::Spawn(command);
    if (!process.ok()) return process.status();
    process_.emplace(*std::move(process));
    return absl::OkStatus();
  }

  std::optional<Event> End() override {
    if (!is_served_ || is_unannounced_) return std::nullopt;
    if (process_) {
      const std::optional<os::WaitStatus> status = process_->Ended();
      if (!status) return std::nullopt;
      debugging_.end = *status;
    }
    return Exited{{"", 0}};
  }

  Heard Conclude(Event last) override {
    if (test_) Hear(TestFinished{*test_});
    Hear(PhaseEntered{Phase::kExit, 0});
    return Link::Conclude(std::move(last));
  }

  Debugging& debugging_;
  bool has_asked_ = false;
  bool is_served_ = false;
  bool is_unannounced_ = false;
  std::optional<TestId> test_;
  std::optional<os::UnheededInterrupts> unheeded_;
  // Not the link's child, which would be stopped for a Ctrl-Z that the terminal
  // has told it of already.
  std::optional<os::Process> process_;
};

class DebuggerDriver final : public Driver {
 public:
  DebuggerDriver(Debugging& debugging, std::shared_ptr<Driver> others)
      : debugging_(debugging), others_(std::move(others)) {}

  absl::StatusOr<std::unique_ptr<Link>> Start(LinkSetup setup) override {
    if (setup.request.binary != debugging_.binary)
      return others_->Start(std::move(setup));
    return std::make_unique<DebuggerLink>(std::move(setup), debugging_);
  }

  void AddDescriptors(std::vector<int>& descriptors) const override {
    if (others_) others_->AddDescriptors(descriptors);
  }
  bool Read() override { return others_ && others_->Read(); }
  void Release() override {
    if (others_) others_->Release();
  }

 private:
  Debugging& debugging_;
  const std::shared_ptr<Driver> others_;
};

}  // namespace

std::shared_ptr<Driver> MakeDebuggerDriver(Debugging& debugging,
                                           std::shared_ptr<Driver> others) {
  return std::make_shared<DebuggerDriver>(debugging, std::move(others));
}

}  // namespace gtest_parallel::internal
