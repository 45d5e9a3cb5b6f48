#include "gtest_parallel/coordinator/listing.h"

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/config/policies.h"
#include "gtest_parallel/config/rules.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/coordinator/run_folder.h"
#include "gtest_parallel/discovery/launcher.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/report/console/listing_progress.h"
#include "gtest_parallel/supervise/tool_reports.h"

namespace gtest_parallel::internal {
namespace {

Duration ListingTimeout(const Settings& settings) {
  const Duration limit = std::min(SetupTimeout(settings), RunTimeout(settings));
  // A listing runs no test, so it has no reason to take long.
  return limit == kNever && !settings.setup_timeout
             ? FromSeconds(60 * settings.timeout_scale.value)
             : limit;
}

void Select(Catalog& catalog, const std::string& gtest_filter,
            bool runs_disabled, const GoogleTestFlags& flags) {
  const Filter filter(gtest_filter);
  int64_t runnable = 0;
  for (TestId id = 0; id < catalog.tests.size(); ++id) {
    Test& test = catalog.tests[id];
    test.selection = Selection::kExcluded;
    if (!filter.Matches(catalog.FullName(id))) continue;
    const bool runs =
        runs_disabled || !IsDisabledName(catalog.SuiteOf(id).name, test.name);
    if (runnable % flags.shard.total == flags.shard.index)
      test.selection = runs ? Selection::kSelected : Selection::kDisabled;
    if (runs) ++runnable;
  }
}

// A file's own name, or its path where two share that.
std::vector<std::string> NamesOf(const std::vector<Target>& targets) {
  std::map<std::string, int> uses;
  for (const Target& target : targets) ++uses[os::BaseName(target.path)];
  std::vector<std::string> names;
  for (const Target& target : targets) {
    const std::string name = os::BaseName(target.path);
    names.push_back(uses[name] == 1 ? name : target.path);
  }
  return names;
}

class Listing final : public Work {
 public:
  // The listing of one target.
  struct Probe {
    std::vector<std::pair<std::shared_ptr<Driver>, std::unique_ptr<Lister>>>
        listers;
    std::optional<LogReader> log;
    std::unique_ptr<Child> child;
    Duration deadline = kNever;
    Finding finding;
  };

  Listing(const std::vector<std::shared_ptr<Driver>>& drivers, Job& job,
          RunFolder& folder, std::vector<Probe>& probes)
      : drivers_(drivers),
        job_(job),
        folder_(folder),
        probes_(probes),
        progress_(probes.size()) {}

  std::optional<Duration> Advance(std::vector<int>& /*descriptors*/) override {
    if (os::EndWasRequested()) return std::nullopt;
    running_.remove_if([this](size_t index) { return IsOver(index); });
    for (; next_ < probes_.size() && running_.size() < most_; ++next_) {
      Probe& probe = probes_[next_];
      for (const std::shared_ptr<Driver>& driver : drivers_) {
        if (auto lister =
                driver->List(job_.targets[next_],
                             absl::StrCat(folder_.folder(), "/", next_)))
          probe.listers.emplace_back(driver, std::move(lister));
      }
      if (!probe.listers.empty() && Ask(next_)) running_.push_back(next_);
    }
    if (running_.empty()) return std::nullopt;
    const Duration now = job_.clock.Now().active;
    Duration due = progress_.Show(now, next_ - running_.size(),
                                  job_.targets[running_.front()].path);
    for (const size_t index : running_)
      due = std::min(due, probes_[index].deadline);
    return due - now;
  }

  void Signal(os::GroupSignal signal) override {
    for (const size_t index : running_)
      os::Signal(probes_[index].child->family(), signal);
  }

 private:
  // False if it could not be started.
  bool Ask(size_t index) {
    Probe& probe = probes_[index];
    const Target& target = job_.targets[index];
    os::Command command = target.Command(variables_);
    command.arguments.insert(command.arguments.begin() + 1,
                             target.gtest_flags.begin(),
                             target.gtest_flags.end());
    for (const auto& [driver, lister] : probe.listers) lister->Ask(command);
    absl::StatusOr<os::LogFile> log = os::LogFile::Create(folder_.folder());
    if (log.ok()) command.output = log->descriptor();
    absl::StatusOr<std::unique_ptr<Child>> child =
        log.ok() ? SpawnChild(command, folder_.guardian()) : log.status();
    if (!child.ok()) {
      probe.finding.error = std::string(child.status().message());
      return false;
    }
    probe.child = *std::move(child);
    probe.log.emplace(*std::move(log), LogReader::Options());
    probe.deadline = Later(job_.clock.Now().active,
                           std::min(timeout_, target.policy.entry_limit));
    return true;
  }

  bool IsOver(size_t index) {
    Probe& probe = probes_[index];
    const std::optional<Event> end = probe.child->End();
    if (!end && job_.clock.Now().active < probe.deadline) return false;
    probe.child.reset();
    const LogReader log = *std::exchange(probe.log, std::nullopt);
    const Reply reply = {
        end ? std::optional(std::get<Exited>(*end).status) : std::nullopt, log};
    Target& target = job_.targets[index];
    for (const auto& [driver, lister] : probe.listers) {
      const Lister::Answer answer = lister->Read(reply, probe.finding);
      if (answer == Lister::Answer::kAskAgain) return !Ask(index);
      if (answer == Lister::Answer::kNotMine) continue;
      target.driver = driver;
      break;
    }
    if (!end && !target.driver) {
      probe.finding.error =
          absl::StrCat("the listing was still running after ",
                       FormatDuration(timeout_), " (--parallel_setup_timeout)");
    }
    if (!probe.finding.error.empty())
      probe.finding.output = TextOf(log.Read(0, log.file().Size()));
    return true;
  }

  const std::vector<std::shared_ptr<Driver>>& drivers_;
  Job& job_;
  RunFolder& folder_;
  std::vector<Probe>& probes_;
  const os::Variables variables_ = VariablesOfEveryProcess(job_.variables);
  const Duration timeout_ = ListingTimeout(job_.settings);
  const size_t most_ = static_cast<size_t>(WorkersOf(job_));
  ListingProgress progress_;
  std::list<size_t> running_;
  size_t next_ = 0;
};

absl::Status Add(Finding& finding, const std::string& name, Target& target,
                 Job& job) {
  if (finding.processes > 1)
    return SeveralProcesses(target.launcher.empty() ? target.path
                                                    : "--parallel_launcher");
  if (absl::Status status = CompleteBinary(finding, name, target, job);
      !status.ok())
    return status;
  if (!finding.error.empty()) {
    RunError& error = job.errors.emplace_back(FailureInCollection(
        name, absl::StrCat(target.path, ": ", finding.error)));
    if (!finding.error_only_fails) error.kind = RunError::Kind::kWorkerError;
    error.output = std::move(finding.output);
    error.sanitizer_reports = SanitizerReports(error.output);
  }
  Select(finding.catalog,
         job.flags.filter == "*" ? finding.default_filter : job.flags.filter,
         finding.runs_disabled || job.flags.also_run_disabled, job.flags);
  job.catalog.Append(std::move(finding.catalog));
  return absl::OkStatus();
}

// For a switch that our own GoogleTest may lack.
bool IsOn(const std::string& name, const Binary& binary, const Job& job) {
  const auto variable =
      job.variables.find("GTEST_" + absl::AsciiStrToUpper(name));
  bool is_on = variable != job.variables.end() && variable->second != "0";
  for (const std::string& argument : binary.rerun_arguments) {
    if (GoogleTestFlagName(argument) != name) continue;
    is_on = !absl::StrContains(argument, "=0") &&
            !absl::StrContains(absl::AsciiStrToLower(argument), "=f");
  }
  return is_on;
}

// With no test to run, no binary is started that could obey these flags.
void FailIfNothingRuns(Job& job) {
  const Catalog& catalog = job.catalog;
  const auto fail_if_on = [&](const std::string& flag, const Binary& binary) {
    if (!IsOn(flag, binary, job)) return;
    job.errors.push_back(FailureInCollection(
        binary.name, absl::StrCat("there is no test to run, which --gtest_",
                                  flag, " makes a failure")));
  };
  if (!job.errors.empty()) return;
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    if (const auto [first, end] = catalog.TestsOf(binary); first == end)
      fail_if_on("fail_if_no_test_linked", catalog.binaries[binary]);
  }
  if (catalog.SelectedCount() == 0)
    fail_if_on("fail_if_no_test_selected", catalog.binaries.front());
}

}  // namespace

absl::StatusOr<std::vector<Finding>> AskTargets(
    const std::vector<std::shared_ptr<Driver>>& drivers, EventLoop& loop,
    Job& job) {
  absl::StatusOr<RunFolder> folder = RunFolder::Open();
  if (!folder.ok()) return folder.status();
  std::vector<Listing::Probe> probes(job.targets.size());
  Listing listing(drivers, job, *folder, probes);
  loop.Finish(listing);
  std::vector<Finding> findings;
  findings.reserve(probes.size());
  for (Listing::Probe& probe : probes)
    findings.push_back(std::move(probe.finding));
  return findings;
}

absl::Status CompleteBinary(Finding& finding, const std::string& name,
                            Target& target, const Job& job) {
  if (finding.catalog.binaries.empty())
    finding.catalog.binaries.emplace_back().abilities = kStock;
  Binary& binary = finding.catalog.binaries.front();
  binary.name = name;
  binary.path = target.path;
  binary.launcher = job.settings.launcher;
  if (binary.abilities.takes_filter)
    binary.rerun_arguments = target.gtest_flags;
  binary.rerun_arguments.insert(binary.rerun_arguments.end(),
                                target.arguments.begin(),
                                target.arguments.end());
  const absl::StatusOr<std::vector<Rule>> rules =
      ParseAnnotations(finding.annotations);
  if (rules.ok())
    target.rules.insert(target.rules.begin(), rules->begin(), rules->end());
  return rules.status();
}

absl::Status ListTargets(const std::vector<std::shared_ptr<Driver>>& drivers,
                         EventLoop& loop, Job& job) {
  absl::StatusOr<std::vector<Finding>> findings =
      AskTargets(drivers, loop, job);
  if (!findings.ok()) return findings.status();
  const std::vector<std::string> names = NamesOf(job.targets);
  for (size_t i = 0; i < names.size(); ++i) {
    Target& target = job.targets[i];
    Finding& finding = (*findings)[i];
    for (const std::shared_ptr<Driver>& driver : drivers) {
      if (!target.driver && finding.error.empty() && !os::EndWasRequested() &&
          driver->TakeUnlisted(names[i], finding))
        target.driver = driver;
    }
    if (absl::Status added = Add(finding, names[i], target, job); !added.ok())
      return added;
  }
  FailIfNothingRuns(job);
  return absl::OkStatus();
}

}  // namespace gtest_parallel::internal
