// Unchanged::Finish: what a run adds to the record of passes, and takes from
// it.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/coordinator/unchanged.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

// An interruption may have cut the checks at a process's exit short.
bool HasEndedByItself(const RunRecord& record) {
  return record.interrupted_by.empty() && record.repeat > 0;
}

bool RunsAllTests(const Job& job) {
  return job.flags.filter == "*" && !job.settings.only_failed &&
         job.flags.shard.total == 1;
}

}  // namespace

void Unchanged::TellWhatWasLeftOut(RunRecord& record) {
  std::set<std::string> changed;
  for (const Subject* subject : judged_) {
    if (subject->has_tests) continue;
    if (subject->why_run.empty()) {
      record.tests_left_out += PassOf(*subject)->tests;
      if (subject->whole == nullptr) record.left_out.push_back(subject->name);
    } else if (subject->changed.empty()) {
      record.why_run[subject->why_run].push_back(subject->name);
    }
    for (const std::string& name : subject->changed) {
      if (changed.insert(name).second) record.changed.push_back(name);
    }
  }
}

void Unchanged::TellWatchOfDataFiles() const {
  const std::string list = os::ValueOf(job_.variables, kDataListVariable);
  if (list.empty() || !observer_) return;
  std::set<std::string> opened;
  std::set<std::string> written;
  for (const Target& target : job_.targets) {
    if (target.observing.listener)
      ObservationOf(target.observing).AddPaths(opened, written);
  }
  for (const auto& [key, subject] : subjects_) {
    for (const os::Observing& observing : subject.observings)
      ObservationOf(observing).AddPaths(opened, written);
  }
  std::string paths;
  for (const std::string& path : opened) {
    if (written.count(path) == 0 && !IsOfTheSystem(path)) paths += path + '\0';
  }
  os::Append(list, paths).IgnoreError();
}

std::vector<Footprint> Unchanged::ObservedBy(
    const std::vector<os::Observing>& all) {
  std::vector<Footprint> parts;
  for (const os::Observing& observing : all) {
    if (observing.listener)
      ObservationOf(observing).Describe(store_, parts.emplace_back());
  }
  return parts;
}

Footprint Unchanged::FootprintOf(Subject& subject,
                                 std::vector<Footprint> parts) {
  Footprint footprint = std::move(parts.front());
  std::set<const Facts*> lists = {footprint.files};
  for (size_t index = 1; index < parts.size(); ++index) {
    const Footprint& part = parts[index];
    lists.insert(part.files);
    footprint.code.insert(footprint.code.end(), part.code.begin(),
                          part.code.end());
    if (footprint.escape.empty()) footprint.escape = part.escape;
    footprint.needs_privileges |= part.needs_privileges;
  }
  if (lists.size() > 1) {
    std::set<const Fact*> facts;
    for (const Facts* list : lists) facts.insert(list->begin(), list->end());
    footprint.files = store_.Keep(Facts(facts.begin(), facts.end()));
  }
  const os::Command command = TargetOf(subject).Command(job_.variables);
  footprint.command = CommandOf(subject);
  footprint.variables = store_.Keep(variables_.Of(
      command.variables, command.arguments, *footprint.files, store_));
  footprint.round = round_;
  return footprint;
}

void Unchanged::CheckRecord(Subject& subject, const Fate& fate,
                            Ending& ending) {
  if (!fate.has_failed || may_leave_out_ || !HasEndedByItself(ending.record) ||
      !RunsAllTests(job_) || !Holds(subject) ||
      !ending.mistaken.insert(subject.history_file).second)
    return;
  ending.warnings.push_back(absl::StrCat(
      PrintableLine(subject.name),
      " has failed, though nothing that it is known to depend on has changed "
      "since it passed. It may be flaky, or depend on another test. "
      "--parallel_only_changed would have left it out, so the record of passes "
      "is dropped"));
}

void Unchanged::WarnIfObservingMayBeToBlame(const Subject& subject,
                                            const os::Observing& observing,
                                            Ending& ending) {
  if (!observing.listener || subject.is_unobserved) return;
  Observation& observation = ObservationOf(observing);
  if (!observation.LackedPrivileges() && !observation.WasInterrupted()) return;
  ending.warnings.push_back(absl::StrCat(
      PrintableLine(subject.name),
      observation.LackedPrivileges()
          ? " ran a set-uid program, which gains no privileges while it is "
            "observed"
          : " got a signal while one of its calls was being observed",
      ". If its failure is a surprise, run it without "
      "--parallel_only_changed"));
}

// Returns its new pass, if it has one.
std::optional<Footprint> Unchanged::Conclude(
    Subject& subject, const Fate& fate,
    const std::optional<Footprint>& footprint, bool may_pass, Ending& ending) {
  CheckRecord(subject, fate, ending);
  auto& passes = ending.news[subject.history_file].passes;
  // What needs privileges is remembered, so that it is not observed again.
  if (footprint && (footprint->needs_privileges ||
                    (may_pass && !fate.went_wrong && fate.is_whole &&
                     HasEndedByItself(ending.record))))
    return passes[subject.key] = footprint;
  const Footprint* const old = fate.went_wrong ? PassOf(subject) : nullptr;
  if (fate.went_wrong && (old == nullptr || !old->needs_privileges))
    passes[subject.key] = std::nullopt;
  return std::nullopt;
}

void Unchanged::ConcludeWhole(const Target& target, Subject& subject, Fate fate,
                              Ending& ending) {
  const Catalog& catalog = ending.record.catalog;
  const std::vector<os::Observing> observings =
      subject.observings.empty() ? std::vector{target.observing}
                                 : subject.observings;
  std::vector<Footprint> parts = ObservedBy(observings);
  if (fate.went_wrong)
    WarnIfObservingMayBeToBlame(subject, observings.front(), ending);

  // It depends on all that its tests do, and on the whole of their programs.
  const bool has_tests = target.records_each_test && subject.observings.empty();
  bool all_pass = true;
  fate.is_whole |= has_tests;
  for (const TestId test : fate.tests) {
    const Fate own = ending.fates.Of(test);
    if (catalog.tests[test].way != Way::kInWorker ||
        !(has_tests ||
          (own.went_wrong && PassFileOf(subject.history_file).HasTests())))
      continue;
    Subject& alone = SubjectOf(test, catalog);
    std::optional<Footprint> pass;
    if (alone.is_left_out.value_or(false)) {
      pass = alone.renewed.value_or(*PassOf(alone));
      ending.news[alone.history_file].passes[alone.key] = pass;
      ++fate.verdicts;
    } else if (!alone.observings.empty()) {
      if (own.went_wrong)
        WarnIfObservingMayBeToBlame(alone, alone.observings.back(), ending);
      pass =
          Conclude(alone, own, FootprintOf(alone, ObservedBy(alone.observings)),
                   own.verdicts > 0, ending);
    } else {
      Conclude(alone, own, std::nullopt, false, ending);
      if (own.is_whole && !own.went_wrong) continue;  // It is not to run.
    }
    all_pass &= pass.has_value();
    if (pass && !parts.empty())
      parts.emplace_back(*std::move(pass)).code.clear();
  }
  if (has_tests && RunsAllTests(job_) && HasEndedByItself(ending.record))
    ending.news[subject.history_file].complete.insert(subject.key.first);

  std::optional<Footprint> footprint;
  if (!parts.empty()) {
    footprint = FootprintOf(subject, std::move(parts));
    footprint->tests = fate.verdicts;
  }
  const bool is_all = RunsAllTests(job_) ||
                      (job_.settings.is_watched && !job_.settings.only_failed);
  Conclude(
      subject, fate, footprint,
      is_all && all_pass && (fate.verdicts > 0 || subject.entry == nullptr),
      ending);
}

std::vector<std::string> Unchanged::Finish(RunRecord& record) {
  TellWhatWasLeftOut(record);
  TellWatchOfDataFiles();
  if (!observer_ && record.status == RunStatus::kPassed &&
      record.counts[Verdict::kFlaky] + record.counts[Verdict::kXfailed] == 0)
    return {};
  comparer_.Forget();
  Ending ending = {record, Fates(record)};
  for (const Subject* subject : judged_) {
    if (subject->renewed && subject->is_left_out.value_or(false))
      ending.news[subject->history_file].passes[subject->key] =
          subject->renewed;
  }
  for (BinaryId binary = 0; binary < job_.targets.size(); ++binary) {
    const Target& target = job_.targets[binary];
    for (auto& [entry, fate] :
         ending.fates.OfWholes(binary, target.policy.is_of_entries)) {
      Subject& subject =
          entry == nullptr ? SubjectOf(target) : SubjectOf(*entry);
      if (!subject.is_left_out.value_or(false))
        ConcludeWhole(target, subject, std::move(fate), ending);
    }
  }
  for (const auto& [history_file, news] : ending.news) {
    if (!news.passes.empty()) PassFileOf(history_file).Save(news).IgnoreError();
  }
  for (const std::string& history_file : ending.mistaken)
    PassFileOf(history_file).Remove();
  return ending.warnings;
}

}  // namespace gtest_parallel::internal
