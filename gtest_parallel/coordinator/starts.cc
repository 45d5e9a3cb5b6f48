#include "gtest_parallel/coordinator/starts.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/discovery/program_kind.h"
#include "gtest_parallel/drivers/standby.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/signals.h"
#include "gtest_parallel/preload/orders.h"

namespace gtest_parallel::internal {
namespace {

// A shell, an interpreter or CMake: its start-up is not the tests' own, and
// neither would its stack be.
bool IsTool(const std::string& program, const Job& job) {
  const std::vector<std::string> folders =
      absl::StrSplit(os::ValueOf(job.variables, "PATH"), ':');
  return !absl::StartsWith(program, job.folder + "/") &&
         std::count(folders.begin(), folders.end(),
                    std::filesystem::path(program).parent_path().string()) >
             0 &&
         !KindOfProgram(program).links_googletest;
}

// Waits for the end of a process that only tells whether it could be forked.
class StartUpAlone final : public Work {
 public:
  StartUpAlone(Standby& standby, Duration limit)
      : standby_(standby), limit_(limit) {}

  std::optional<Duration> Advance(std::vector<int>& descriptors) override {
    standby_.Read();
    if (standby_.state() <= Standby::State::kGoingOn) standby_.Dismiss();
    if (standby_.state() == Standby::State::kGone || os::EndWasRequested() ||
        standby_.Age() >= limit_)
      return std::nullopt;
    standby_.AddDescriptors(descriptors);
    return limit_ - standby_.Age();
  }

  void Signal(os::GroupSignal signal) override { standby_.Signal(signal); }

 private:
  Standby& standby_;
  const Duration limit_;
};

std::string WhyAfresh(const Job& job, const Target& target,
                      const std::set<std::string>& not_forked) {
  const Starts& starts = *target.starts;
  if (job.settings.launch == Launch::kExec)
    return "--parallel_launch=exec asks for that";
  if (starts.entries > 0 && not_forked.count(target.path) > 0)
    return "an entry has failed only in forks of it";
  if (starts.entries == 1 && starts.obstacle.empty())
    return "no other entry starts it with the same folder, variables, "
           "dependencies and number of arguments";
  return starts.obstacle;
}

}  // namespace

std::string StartPlanner::WhyNoLibrary(const Target& target,
                                       const std::string& program) const {
  if (!job_.entry_library) return kNeedsGlibc;
  os::Command command;
  command.launcher = target.launcher;
  command.program = program;
  command.variables = target.variables;
  if (const auto own = job_.variables.find("LD_PRELOAD");
      own != job_.variables.end() && target.withheld.count(own->first) == 0)
    command.variables.insert(*own);
  return target.launcher.empty() && IsTool(program, job_)
             ? "it is a tool on PATH"
             : WhyNoPreloading(command);
}

const std::vector<std::string>* StartPlanner::Add(Catalog& catalog,
                                                  BinaryId binary) {
  Target& target = job_.targets[binary];
  // In an explanation, an entry's tests stand for it.
  const bool all_count = job_.settings.explain && !target.may_stand_by;
  std::set<const Entry*> entries;
  for (auto [id, end] = catalog.TestsOf(binary); id < end; ++id) {
    const Test& test = catalog.tests[id];
    if (test.entry && test.selection == Selection::kSelected &&
        (test.way == Way::kAsEntry || all_count))
      entries.insert(test.entry.get());
  }
  if (entries.empty() || (*entries.begin())->command.empty()) return nullptr;

  const Entry& entry = **entries.begin();
  std::shared_ptr<Starts>& group =
      groups_[{entry.command.front(), entry.command.size(), target.folder,
               target.variables, target.withheld, target.policy.after,
               entry.properties->will_fail}];
  if (!group) {
    group = std::make_shared<Starts>();
    group->obstacle = WhyNoLibrary(target, entry.command.front());
    group->takes_library = group->obstacle.empty();
    if (entry.properties->will_fail)
      group->NoteObstacle(
          "WILL_FAIL would pass a failure that a fork has caused", {});
  }
  group->entries += entries.size();
  group->entries_left += entries.size();
  target.starts = group;
  if (group->takes_library) target.entry_library = job_.entry_library;
  // Our main writes its own, and a signal that the entry asks for must find the
  // process as it is.
  catalog.binaries[binary].abilities.shows_stacks |=
      group->takes_library && entry.properties->timeout_signal_name.empty() &&
      !KindOfProgram(target.program).has_our_main;
  return &entry.command;
}

void TryStarts(Job& job, Listing& listing, EventLoop& loop) {
  StartPlanner planner(job);
  std::map<Starts*, os::Command> commands;
  for (BinaryId binary = 0; binary < job.targets.size(); ++binary) {
    const std::vector<std::string>* words = planner.Add(job.catalog, binary);
    const Target& target = job.targets[binary];
    if (words == nullptr || commands.count(target.starts.get()) > 0) continue;
    os::Command& command = commands[target.starts.get()] =
        target.Command(job.variables);
    command.arguments = *words;
  }
  for (const auto& [starts, command] : commands) {
    if (starts->entries < 2 || !starts->obstacle.empty() ||
        os::EndWasRequested())
      continue;
    const absl::StatusOr<std::shared_ptr<Standby>> standby = Standby::Start(
        command, *job.entry_library, preload::kWatchInputs + preload::kOnlyTell,
        listing.folder()->folder(), listing.folder()->guardian());
    if (!standby.ok()) {
      starts->obstacle = std::string(standby.status().message());
      continue;
    }
    StartUpAlone work(**standby, listing.timeout());
    loop.Finish(work);
    starts->obstacle = (*standby)->obstacle();
    starts->has_forked = (*standby)->HasAnswered() && starts->obstacle.empty();
  }
  DescribeStarts(job,
                 History::Load(job.catalog.binaries, job.settings,
                               job.variables, job.folder)
                     .not_forked(),
                 job.catalog);
}

void DescribeStarts(const Job& job, const std::set<std::string>& not_forked,
                    Catalog& catalog) {
  for (BinaryId id = 0; id < job.targets.size(); ++id) {
    const Target& target = job.targets[id];
    Binary& binary = catalog.binaries[id];
    binary.why_afresh = WhyAfresh(job, target, not_forked);
    binary.started = !binary.why_afresh.empty()  ? kStartedAfresh
                     : target.starts->has_forked ? kStartedByFork
                     : target.starts->is_kept    ? kStartedOnce
                                                 : kStartedAfresh;
  }
}

std::string ExplainStarts(const Catalog& catalog) {
  std::string text;
  std::set<std::string> said;
  for (const Binary& binary : catalog.binaries) {
    if (binary.started.empty() || binary.path.empty()) continue;
    const std::string how =
        binary.started == kStartedByFork ? "is forked for each process"
        : binary.started == kStartedOnce
            ? "starts once, to list its tests and to be their first worker"
        : binary.why_afresh.empty()
            ? "starts afresh"
            : "starts afresh, since " + binary.why_afresh;
    const std::string line =
        absl::StrCat("  ", PrintableLine(binary.path + " " + how), "\n");
    if (said.insert(line).second) text += line;
  }
  return text.empty() ? "" : "How each program starts:\n" + text;
}

std::string HintOnStarts(const Job& job, const RunRecord& record) {
  struct Loss {
    const Binary* binary = nullptr;
    size_t starts = 0;
    Duration each = kNever;
    Duration total{};
  };
  if (job.settings.launch == Launch::kExec) return "";
  std::map<std::string, Loss> losses;  // By program.
  std::set<const Starts*> counted;
  for (BinaryId id = 0; id < job.targets.size(); ++id) {
    const Binary& binary = record.catalog.binaries[id];
    const Starts& starts = *job.targets[id].starts;
    const Duration each = starts.time_to_main > Duration()
                              ? starts.time_to_main
                              : binary.start_up.value_or(kNever);
    if (binary.why_afresh.empty() || each == kNever) continue;
    Loss& loss = losses[binary.path];
    loss.binary = &binary;
    loss.each = std::min(loss.each, each);
    if (counted.insert(&starts).second) loss.starts += starts.afresh;
    // Each worker would start a program of entries once. A binary that is
    // listed would be spared one start.
    const auto workers = static_cast<size_t>(record.workers);
    const size_t spared =
        starts.entries == 0 ? 1 : loss.starts - std::min(loss.starts, workers);
    loss.total = loss.each * static_cast<int64_t>(spared) / record.workers;
  }
  Duration total{};
  const Loss* worst = nullptr;
  size_t programs = 0;
  for (const auto& [path, loss] : losses) {
    total += loss.total;
    programs += loss.total > Duration() ? 1U : 0U;
    if (worst == nullptr || loss.total > worst->total) worst = &loss;
  }
  if (worst == nullptr ||
      total < std::max<Duration>(record.elapsed / 3, std::chrono::seconds(1)))
    return "";
  return absl::StrFormat(
      "Hint: about %.1f s of this run went on starting %s again and again. %s "
      "starts afresh, since %s.%s",
      ToSeconds(std::min(total, record.elapsed)),
      programs == 1 ? "a program" : Plural(programs, "program"),
      PrintableLine(worst->binary->path),
      PrintableLine(worst->binary->why_afresh),
      programs == 1 ? "" : " --parallel_explain gives the reason for each.");
}

}  // namespace gtest_parallel::internal
