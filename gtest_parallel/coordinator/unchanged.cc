#include "gtest_parallel/coordinator/unchanged.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/coordinator/command_hash.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/call_filter.h"
#include "gtest_parallel/os/pipe.h"
#include "gtest_parallel/os/terminal.h"

namespace gtest_parallel::internal {
namespace {

// We look for these ourselves, so no call of the entry's shows them.
void AddRequiredFiles(const Target& target, const Entry& entry,
                      os::CallListener& listener) {
  for (const std::string& file : entry.properties->required_files)
    listener.Hear({os::Call::Kind::kLooksAt, target.PathOf(file)});
}

// gtest_discover_tests has made it, of a listing of this very build.
bool IsDiscovered(const Entry& entry) {
  const std::vector<std::string>& words = entry.command;
  return words.size() >= 3 && absl::StartsWith(words[1], "--gtest_filter=") &&
         words[1].find_first_of("*?:") == std::string::npos &&
         words[2] == "--gtest_also_run_disabled_tests";
}

// Tests with the same one share a process, so all run if one does.
std::pair<int, uint32_t> UnitOf(TestId test, const Catalog& catalog,
                                const Policy& policy) {
  if (policy.together) return {0, *policy.together};
  if (policy.isolation == Isolation::kTest) return {1, test};
  if (policy.isolation == Isolation::kSuite)
    return {2, catalog.tests[test].suite};
  return {3, 0};
}

}  // namespace

std::shared_ptr<Unchanged> Unchanged::For(const Job& job,
                                          std::shared_ptr<CodeReader> code,
                                          std::vector<std::string>& notes) {
  const Settings& settings = job.settings;
  if (!settings.replay.empty() || !settings.debugger.value.empty())
    return nullptr;
  const bool has_history = !HistoryFileOf("", settings, job.variables).empty();
  auto unchanged =
      has_history ? std::make_shared<Unchanged>(job, std::move(code)) : nullptr;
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
  const std::string program = target.PathOf(target.path);
  const auto [known, is_new] =
      subjects_.try_emplace({Hash().Add(program).Hex(), ""});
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
  while (subjects_.count({key.Hex(), ""}) > 0) key.Add("");
  subject = &subjects_[{key.Hex(), ""}];
  subject->name = entry.name;
  subject->key.first = key.Hex();
  subject->history_file =
      HistoryFileOf(job_.folder, job_.settings, job_.variables);
  subject->entry = &entry;
  return *subject;
}

Unchanged::Subject& Unchanged::SubjectOf(TestId id, const Catalog& catalog) {
  const Test& test = catalog.tests[id];
  const BinaryId binary = catalog.SuiteOf(id).binary;
  if (!test.entry && binaries_.count(binary) == 0)
    binaries_[binary] = &SubjectOf(job_.targets[binary]);
  Subject& whole = test.entry ? SubjectOf(*test.entry) : *binaries_[binary];
  const auto [known, is_new] =
      subjects_.try_emplace({whole.key.first, catalog.FullName(id)});
  Subject& subject = known->second;
  if (!is_new) return subject;
  subject.key = known->first;
  subject.name = subject.key.second;
  subject.history_file = whole.history_file;
  subject.whole = &whole;
  return subject;
}

bool Unchanged::IsRecordedAlone(TestId test, const Catalog& catalog) const {
  return catalog.tests[test].way == Way::kInWorker &&
         job_.targets[catalog.SuiteOf(test).binary].records_each_test;
}

Target Unchanged::TargetOf(const Subject& subject) const {
  if (subject.whole != nullptr) return TargetOf(*subject.whole);
  return subject.target ? *subject.target : describe_(*subject.entry);
}

// A watch goes back to the same tests, so there a filter's are the whole.
std::string Unchanged::CommandOf(Subject& subject) const {
  Subject& whole = subject.whole != nullptr ? *subject.whole : subject;
  if (whole.command.empty())
    whole.command = HashOfCommand(job_, TargetOf(whole), whole.entry);
  return subject.whole == nullptr && job_.settings.is_watched &&
                 job_.flags.filter != "*"
             ? Hash().Add(whole.command).Add(job_.flags.filter).Hex()
             : whole.command;
}

PassFile& Unchanged::PassFileOf(const std::string& history_file) {
  return pass_files_.try_emplace(history_file, history_file, store_, states_)
      .first->second;
}

std::string Unchanged::WhyRun(Subject& subject) {
  subject.changed.clear();
  subject.renewed.reset();
  const Footprint* const pass = PassOf(subject);
  if (pass == nullptr) return "no pass of it is on record";
  knows_passes_ = true;
  if (!pass->escape.empty()) return "it " + pass->escape;
  // A watch's round that is run again leaves out only what it did before.
  if (!round_.empty() && pass->round == round_) return "it ran in this round";
  if (pass->command != CommandOf(subject))
    return "its arguments, its properties or the run's flags have changed";
  const auto [variable, is_new] =
      (subject.whole != nullptr ? *subject.whole : subject)
          .changed_variables.try_emplace(pass->variables);
  if (is_new) {
    variable->second = VariableFacts::FirstChanged(
        TargetOf(subject).Command(job_.variables).variables, *pass->variables);
  }
  if (!variable->second.empty())
    return "the variable " + variable->second + " has changed";

  FileChanges changes = comparer_.Compare(*pass);
  subject.changed = std::move(changes.names);
  subject.renewed = std::move(changes.renewed);
  if (subject.changed.empty() && !changes.lost_output.empty())
    return changes.lost_output + " is not as it was left";
  if (subject.changed.empty()) return "";
  return subject.changed.front() + (subject.changed.size() > 1
                                        ? " and more have changed"
                                        : " has changed");
}

bool Unchanged::Holds(Subject& subject) {
  subject.why_run = WhyRun(subject);
  return subject.why_run.empty();
}

void Unchanged::Settle(Subject& subject, bool holds) {
  subject.is_left_out = holds && !job_.settings.explain;
  has_left_out_ |= holds;
  judged_.push_back(&subject);
}

bool Unchanged::LeavesOut(Subject& subject) {
  if (may_leave_out_ && !subject.is_left_out) Settle(subject, Holds(subject));
  return subject.is_left_out.value_or(false);
}

std::set<TestId> Unchanged::LeftOutOf(const std::vector<TestId>& tests,
                                      const Catalog& catalog,
                                      const Policies& policies) {
  if (running_ > 0) comparer_.Forget();
  std::set<TestId> left_out;
  std::map<std::pair<int, uint32_t>, std::vector<std::pair<TestId, Subject*>>>
      units;
  for (const TestId test : tests) {
    const Entry* const entry = catalog.tests[test].entry.get();
    if (entry != nullptr && LeavesOut(*entry)) {
      left_out.insert(test);
    } else if (IsRecordedAlone(test, catalog)) {
      Subject& subject = SubjectOf(test, catalog);
      if (subject.whole->why_run.empty()) continue;  // In an explanation.
      subject.whole->has_tests = true;
      units[UnitOf(test, catalog, policies.For(test))].emplace_back(test,
                                                                    &subject);
    }
  }
  for (const auto& [unit, members] : units) {
    const Subject* cause = nullptr;
    for (const auto& [test, subject] : members) {
      if (!subject->is_left_out && !Holds(*subject)) cause = subject;
    }
    for (const auto& [test, subject] : members) {
      if (cause != nullptr && subject->why_run.empty())
        subject->why_run = "it shares a process with " + cause->name;
      if (!subject->is_left_out) Settle(*subject, cause == nullptr);
      if (*subject->is_left_out) left_out.insert(test);
    }
  }
  return left_out;
}

bool Unchanged::CanObserve(const Subject& subject) {
  const Footprint* const pass = PassOf(subject);
  return (pass == nullptr || !pass->needs_privileges) &&
         !os::LosesPrivileges(
             subject.target ? subject.target->PathOf(subject.target->path)
             : subject.entry->command.empty() ? ""
                                              : subject.entry->command.front());
}

os::Observing Unchanged::NewObservation(const Target& target,
                                        Observation::Options options) {
  auto observation = std::make_shared<Observation>(states_, options);
  observation->Hear({os::Call::Kind::kLooksAt, target.PathOf(".")});
  // Our main starts its workers from a descriptor.
  if (!target.path.empty())
    observation->Hear({os::Call::Kind::kLooksAt, target.PathOf(target.path)});
  return {observer_.get(), std::move(observation)};
}

void Unchanged::Observe(Target& target,
                        const std::vector<const Entry*>& entries) {
  const auto can_observe = [&](const Entry* entry) {
    return CanObserve(SubjectOf(*entry));
  };
  if (!observer_ ||
      !(target.policy.is_of_entries
            ? std::all_of(entries.begin(), entries.end(), can_observe)
            : CanObserve(SubjectOf(target))))
    return;
  target.records_each_test = code_ && target.is_spread &&
                             target.launcher.empty() &&
                             code_->CanRead(target.PathOf(target.path));
  if (target.records_each_test) {
    // Each process must begin by itself, to be observed by itself.
    target.may_stand_by = target.starts->forks_workers = false;
    target.starts->NoteObstacle("each of its tests is observed alone", {});
  }
  if (job_.settings.explain) return;
  target.observing = NewObservation(target, {target.policy.turns.size() > 1});
  for (const Entry* entry : entries)
    AddRequiredFiles(target, *entry, *target.observing.listener);
}

os::Observing Unchanged::BeginProcess(const Target& target, const Entry* entry,
                                      const std::string& run_folder) {
  ++running_;
  if (entry != nullptr && SubjectOf(*entry).is_unobserved) return {};
  os::Observing observing = target.observing;
  if (observing.listener && entry != nullptr) {
    std::vector<os::Observing>& own = SubjectOf(*entry).observings;
    if (own.empty())
      own = {
          NewObservation(target, {false, code_.get(), IsDiscovered(*entry)})};
    observing = own.front();
    AddRequiredFiles(target, *entry, *observing.listener);
  } else if (observing.listener && target.records_each_test) {
    observing = NewObservation(target, {false, code_.get(), true});
  }
  Ignore(run_folder, observing);
  return observing;
}

void Unchanged::NoteLease(const std::vector<TestId>& tests,
                          const Catalog& catalog,
                          const os::Observing& observing) {
  for (const TestId test : tests) {
    if (!observing.listener || !IsRecordedAlone(test, catalog)) continue;
    SubjectOf(test, catalog).observings.push_back(observing);
    if (const Entry* const entry = catalog.tests[test].entry.get())
      AddRequiredFiles(job_.targets[catalog.SuiteOf(test).binary], *entry,
                       *observing.listener);
  }
}

void Unchanged::EndProcess(const os::Observing& observing,
                           bool leaves_processes) {
  --running_;
  comparer_.Forget();
  if (!observing.listener) return;
  if (leaves_processes)
    observing.listener->Hear(
        {os::Call::Kind::kEscapes, "leaves a process running"});
  ObservationOf(observing).Settle();
}

bool Unchanged::StopIfUnprivileged(const Entry& entry) {
  Subject& subject = SubjectOf(entry);
  return !subject.observings.empty() &&
         ObservationOf(subject.observings.front()).LackedPrivileges() &&
         !std::exchange(subject.is_unobserved, true);
}

std::string Unchanged::Explain() const {
  std::string run;
  std::string left_out;
  for (const Subject* subject : judged_) {
    if (subject->has_tests) continue;
    const std::string name = PrintableLine(subject->name);
    if (subject->why_run.empty()) {
      absl::StrAppend(
          &left_out, "  ", name,
          " is left out, unless what runs before it changes its files\n");
    } else {
      absl::StrAppend(
          &run, "  ", name, " runs, since ",
          PrintableLine(subject->changed.size() > 1
                            ? "these have changed: " +
                                  absl::StrJoin(subject->changed, ", ")
                            : subject->why_run),
          "\n");
    }
  }
  return judged_.empty() ? "" : "What has changed:\n" + run + left_out;
}

}  // namespace gtest_parallel::internal
