#include "gtest_parallel/coordinator/unchanged.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/call_filter.h"
#include "gtest_parallel/os/pipe.h"
#include "gtest_parallel/os/terminal.h"

namespace gtest_parallel::internal {
namespace {

std::string PathFromTarget(const Target& target, const std::string& path) {
  return os::AbsolutePath(std::filesystem::path(target.folder) / path);
}

std::string ProgramOf(const Target& target) {
  return PathFromTarget(target, target.path);
}

// We look for these ourselves, so no call of the entry's shows them.
void AddRequiredFiles(const Target& target, const Entry& entry,
                      os::CallListener& listener) {
  for (const std::string& file : entry.properties->required_files)
    listener.Hear({os::Call::Kind::kReads, PathFromTarget(target, file)});
}

// A watch goes back to the same tests, so there a filter's are the whole.
bool RunsAllItsTests(const Job& job) {
  return (job.flags.filter == "*" || job.settings.is_watched) &&
         !job.settings.only_failed && job.flags.shard.total == 1;
}

void AddRules(const std::vector<Rule>& rules, Hash& hash) {
  for (const Rule& rule : rules) {
    hash.Add(rule.tests);
    for (const auto& [key, value] : rule.keys) hash.Add(key).Add(value);
  }
}

// Of all that can bear on its verdict, but for files and variables.
std::string HashOfCommand(const Job& job, const Target& target,
                          const Entry* entry) {
  const Settings& settings = job.settings;
  const GoogleTestFlags& flags = job.flags;
  Hash hash;
  hash.Add(settings.is_watched ? flags.filter : "*")
      .Add(absl::StrCat(flags.repeat, flags.shuffle ? " shuffled" : "",
                        flags.also_run_disabled ? " disabled" : "",
                        settings.assume_gtest ? " assumed" : ""))
      .Add(absl::StrCat(settings.timeout.value.count(), " ",
                        settings.setup_timeout.value_or(Duration()).count(),
                        " ", target.policy.entry_limit.count(), " ",
                        settings.timeout_scale.value, " ", settings.max_output))
      .Add(absl::StrCat(static_cast<int>(settings.isolation.value), " ",
                        static_cast<int>(settings.launch)));
  for (const Resource& resource :
       settings.resources.value_or(std::vector<Resource>()))
    hash.Add(resource.type).Add(resource.id).Add(absl::StrCat(resource.slots));
  AddRules(settings.rules, hash.Add(settings.resources ? "resources" : ""));
  const auto add = [&](const std::vector<std::string>& words) {
    hash.Add(absl::StrCat(words.size()));
    for (const std::string& word : words) hash.Add(word);
  };
  hash.Add(PathFromTarget(target, ".")).Add(target.path);
  add(target.launcher);
  add(target.gtest_flags);
  add(target.arguments);
  if (entry == nullptr) return hash.Hex();
  AddRules(target.rules, hash);
  add(entry->labels);
  for (const auto& [name, value] : entry->properties->all)
    hash.Add(name).Add(value);
  return hash.Hex();
}

struct Fate {
  bool went_wrong = false;
  bool has_failed = false;  // By itself, and not for being cut short.
  bool has_run = false;
  bool is_whole = true;
};

// Of each entry of that binary; or under null, of a binary that has none.
std::map<const Entry*, Fate> FatesOf(const Target& target, BinaryId binary,
                                     const RunRecord& record,
                                     const std::set<TestId>& excused) {
  const Catalog& catalog = record.catalog;
  Fate usual;
  usual.went_wrong = std::any_of(
      record.errors.begin(), record.errors.end(), [&](const RunError& error) {
        return error.binary == catalog.binaries[binary].name;
      });
  std::map<const Entry*, Fate> fates;
  if (!target.policy.is_of_entries) fates[nullptr] = usual;
  for (auto [test, end] = catalog.TestsOf(binary); test < end; ++test) {
    const Test& listed = catalog.tests[test];
    if (target.policy.is_of_entries && !listed.entry) continue;
    Fate& fate = fates.try_emplace(listed.entry.get(), usual).first->second;
    const std::optional<Verdict> verdict = record.last_results[test].verdict;
    fate.has_run |= verdict.has_value();
    fate.is_whole &= verdict ? !record.last_results[test].exit_is_unchecked
                             : listed.selection != Selection::kSelected;
    fate.went_wrong |=
        verdict && (FailsRun(*verdict, true) || excused.count(test) > 0);
    fate.has_failed |=
        verdict == Verdict::kFailed || verdict == Verdict::kCrashed;
  }
  return fates;
}

std::set<TestId> ExcusedTests(const RunRecord& record) {
  std::set<TestId> excused;
  for (const TestResult& result : record.results) {
    if (result.verdict == Verdict::kFlaky ||
        (result.verdict == Verdict::kXfailed && result.is_set_aside))
      excused.insert(result.test);
  }
  return excused;
}

}  // namespace

std::shared_ptr<Unchanged> Unchanged::For(const Job& job,
                                          std::vector<std::string>& notes) {
  const Settings& settings = job.settings;
  if (!settings.replay.empty() || !settings.debugger.value.empty())
    return nullptr;
  const bool has_history = !HistoryFileOf("", settings, job.variables).empty();
  auto unchanged = has_history ? std::make_shared<Unchanged>(job) : nullptr;
  if (!settings.only_changed && !settings.is_watched) return unchanged;

  // Shards that each left out other tests would no longer add up to the whole.
  const char* obstacle = job.flags.shard.total > 1 ? "in a shard"
                         : !has_history
                             ? "without a history (--parallel_history)"
                         : !os::StdinIsTerminal() && os::UnreadBytes(0) > 0
                             ? "while standard input holds data"
                             : nullptr;
  if (obstacle == nullptr && !(unchanged->observer_ = os::Observer::Start()))
    obstacle =
        "on this system: to see what tests read takes Linux 5.9, on x86-64 or "
        "ARM64";
  if (obstacle != nullptr) {
    notes.push_back(
        absl::StrCat("nothing is left out as unchanged ", obstacle));
    return unchanged;
  }
  unchanged->may_leave_out_ = settings.only_changed;
  if (settings.is_watched)
    unchanged->round_ = os::ValueOf(job.variables, kRoundVariable);
  return unchanged;
}

Unchanged::Subject& Unchanged::SubjectOf(const Target& target) {
  const std::string program = ProgramOf(target);
  const auto [known, is_new] = subjects_.try_emplace(Hash().Add(program).Hex());
  Subject& subject = known->second;
  if (!is_new) return subject;
  subject.name = os::BaseName(target.path);
  subject.key = known->first;
  subject.history_file = HistoryFileOf(program, job_.settings, job_.variables);
  subject.target.emplace(target).coverage_variables.clear();
  return subject;
}

Unchanged::Subject& Unchanged::SubjectOf(const Entry& entry) {
  Subject*& subject = entries_[&entry];
  if (subject != nullptr) return *subject;
  Hash key;
  key.Add(entry.name).Add(entry.properties->working_directory);
  // Entries of different folders may share both.
  for (const std::string& word : entry.command) key.Add(word);
  while (subjects_.count(key.Hex()) > 0) key.Add("");
  subject = &subjects_[key.Hex()];
  subject->name = entry.name;
  subject->key = key.Hex();
  subject->history_file =
      HistoryFileOf(job_.folder, job_.settings, job_.variables);
  subject->entry = &entry;
  return *subject;
}

Target Unchanged::TargetOf(const Subject& subject) const {
  return subject.target ? *subject.target : describe_(*subject.entry);
}

const Footprint* Unchanged::PassOf(const Subject& subject) {
  const auto [passes, is_new] = passes_.try_emplace(subject.history_file);
  if (is_new)
    passes->second = LoadPasses(subject.history_file, store_, states_);
  const auto pass = passes->second.find(subject.key);
  return pass == passes->second.end() ? nullptr : &pass->second;
}

std::string Unchanged::WhyRun(const Subject& subject) {
  const Footprint* const pass = PassOf(subject);
  if (pass == nullptr) return "it is new, or did not pass last time";
  if (!pass->escape.empty()) return "it " + pass->escape;
  // A watch's round that is run again leaves out only what it did before.
  if (!round_.empty() && pass->round == round_) return "it ran in this round";
  for (const Fact* fact : *pass->files) {
    const auto [holds, is_new] = holding_.try_emplace(fact);
    if (is_new || running_ > 0)
      holds->second = states_.StateOf(fact->kind, fact->name) == fact->state;
    if (holds->second) continue;
    return absl::StrCat(fact->name, fact->kind == Fact::Kind::kWritten
                                        ? " is not as it was left"
                                        : " has changed");
  }
  const Target target = TargetOf(subject);
  if (pass->command != HashOfCommand(job_, target, subject.entry))
    return "its arguments, its properties or the run's flags have changed";
  const std::string variable = VariableFacts::FirstChanged(
      target.Command(job_.variables).variables, *pass->variables);
  return variable.empty() ? "" : "the variable " + variable + " has changed";
}

bool Unchanged::LeavesOut(Subject& subject) {
  if (!may_leave_out_ || subject.is_left_out)
    return subject.is_left_out.value_or(false);
  const std::string reason = WhyRun(subject);
  subject.is_left_out = reason.empty() && !job_.settings.explain;
  (reason.empty() ? left_out_ : reasons_[reason]).push_back(subject.name);
  return *subject.is_left_out;
}

bool Unchanged::CanObserve(const Subject& subject) {
  const Footprint* const pass = PassOf(subject);
  return (pass == nullptr || !pass->needs_privileges) &&
         !os::LosesPrivileges(subject.target ? ProgramOf(*subject.target)
                              : subject.entry->command.empty()
                                  ? ""
                                  : subject.entry->command.front());
}

os::Observing Unchanged::NewObservation(const Target& target, bool has_turns) {
  auto observation = std::make_shared<Observation>(states_, has_turns);
  observation->Hear({os::Call::Kind::kReads, PathFromTarget(target, ".")});
  // Our main starts its workers from a descriptor.
  if (!target.path.empty())
    observation->Hear({os::Call::Kind::kReads, ProgramOf(target)});
  return {observer_.get(), std::move(observation)};
}

void Unchanged::Observe(Target& target,
                        const std::vector<const Entry*>& entries) {
  const auto can_observe = [&](const Entry* entry) {
    return CanObserve(SubjectOf(*entry));
  };
  if (!observer_ || job_.settings.explain ||
      !(target.policy.is_of_entries
            ? std::all_of(entries.begin(), entries.end(), can_observe)
            : CanObserve(SubjectOf(target))))
    return;
  target.observing = NewObservation(target, target.policy.turns.size() > 1);
  for (const Entry* entry : entries)
    AddRequiredFiles(target, *entry, *target.observing.listener);
}

os::Observing Unchanged::BeginProcess(const Target& target, const Entry* entry,
                                      const std::string& run_folder) {
  ++running_;
  if (entry != nullptr && SubjectOf(*entry).is_unobserved) return {};
  os::Observing observing = target.observing;
  if (observing.listener && entry != nullptr) {
    os::Observing& own = SubjectOf(*entry).observing;
    if (!own.listener) own = NewObservation(target, /*has_turns=*/false);
    AddRequiredFiles(target, *entry, *own.listener);
    observing = own;
  }
  Ignore(run_folder, observing);
  return observing;
}

void Unchanged::EndProcess(const os::Observing& observing,
                           bool leaves_processes) {
  --running_;
  holding_.clear();
  if (!observing.listener) return;
  if (leaves_processes)
    observing.listener->Hear(
        {os::Call::Kind::kEscapes, "leaves a process running"});
  ObservationOf(observing).Settle();
}

bool Unchanged::StopIfUnprivileged(const Entry& entry) {
  Subject& subject = SubjectOf(entry);
  return subject.observing.listener &&
         ObservationOf(subject.observing).LackedPrivileges() &&
         !std::exchange(subject.is_unobserved, true);
}

Footprint Unchanged::FootprintOf(const Subject& subject,
                                 Observation& observation) {
  Footprint footprint;
  observation.Describe(store_, footprint);
  const Target target = TargetOf(subject);
  const os::Command command = target.Command(job_.variables);
  footprint.command = HashOfCommand(job_, target, subject.entry);
  footprint.variables = store_.Keep(variables_.Of(
      command.variables, command.arguments, *footprint.files, store_));
  footprint.round = round_;
  return footprint;
}

std::string Unchanged::Explain() const {
  std::string text;
  for (const auto& [reason, names] : reasons_) {
    for (const std::string& name : names)
      absl::StrAppend(
          &text, "  ",
          PrintableLine(absl::StrCat(name, " runs, since ", reason)), "\n");
  }
  for (const std::string& name : left_out_)
    absl::StrAppend(
        &text, "  ", PrintableLine(name),
        " is left out, unless what runs before it changes its files\n");
  return text.empty() ? "" : "What has changed:\n" + text;
}

std::vector<std::string> Unchanged::Finish(RunRecord& record) {
  record.left_out = left_out_;
  record.why_run = reasons_;
  if (!observer_ && record.status == RunStatus::kPassed &&
      record.counts[Verdict::kFlaky] + record.counts[Verdict::kXfailed] == 0)
    return {};
  holding_.clear();
  // An interruption may have cut the checks at a process's exit short.
  const bool is_full = RunsAllItsTests(job_) && record.interrupted_by.empty() &&
                       record.repeat > 0;
  const std::set<TestId> excused = ExcusedTests(record);
  std::vector<std::string> warnings;
  std::map<std::string, std::map<std::string, std::optional<Footprint>>> news;
  std::set<std::string> mistaken;
  for (BinaryId binary = 0; binary < job_.targets.size(); ++binary) {
    const Target& target = job_.targets[binary];
    for (const auto& [entry, fate] : FatesOf(target, binary, record, excused)) {
      const Subject& subject =
          entry == nullptr ? SubjectOf(target) : SubjectOf(*entry);
      if (subject.is_left_out.value_or(false)) continue;
      if (is_full && fate.has_failed && !may_leave_out_ &&
          WhyRun(subject).empty() &&
          mistaken.insert(subject.history_file).second) {
        warnings.push_back(absl::StrCat(
            PrintableLine(subject.name),
            " has failed, though nothing that it is known to depend on has "
            "changed since it passed. It may be flaky. --parallel_only_changed "
            "would have left it out, so the record of passes is dropped"));
      }
      const os::Observing& observing =
          subject.observing.listener ? subject.observing : target.observing;
      std::optional<Footprint> footprint;
      if (observing.listener)
        footprint = FootprintOf(subject, ObservationOf(observing));
      if (footprint && fate.went_wrong && !subject.is_unobserved &&
          (footprint->needs_privileges ||
           ObservationOf(observing).WasInterrupted())) {
        warnings.push_back(absl::StrCat(
            PrintableLine(subject.name),
            footprint->needs_privileges
                ? " ran a set-uid program, which gains no privileges while it "
                  "is observed"
                : " got a signal while one of its calls was being observed",
            ". If its failure is a surprise, run it without "
            "--parallel_only_changed"));
      }
      const Footprint* const old = fate.went_wrong ? PassOf(subject) : nullptr;
      if ((footprint && footprint->needs_privileges) ||
          (footprint && !fate.went_wrong && is_full && fate.is_whole &&
           (fate.has_run || entry == nullptr))) {
        news[subject.history_file][subject.key] = footprint;
      } else if (fate.went_wrong &&
                 (old == nullptr || !old->needs_privileges)) {
        news[subject.history_file][subject.key] = std::nullopt;
      }
    }
  }
  for (const auto& [history_file, own] : news)
    SavePasses(history_file, own, store_, states_).IgnoreError();
  for (const std::string& history_file : mistaken) ForgetPasses(history_file);
  return warnings;
}

}  // namespace gtest_parallel::internal
