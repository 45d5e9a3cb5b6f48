#include "gtest_parallel/supervise/ledger.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/text.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

Verdict Plainly(Outcome outcome) {
  switch (outcome) {
    case Outcome::kPassed:
      return Verdict::kPassed;
    case Outcome::kSkipped:
      return Verdict::kSkipped;
    case Outcome::kFailed:
      return Verdict::kFailed;
    case Outcome::kCrashed:
      return Verdict::kCrashed;
    case Outcome::kTimedOut:
      return Verdict::kTimedOut;
    case Outcome::kCancelled:
      return Verdict::kCancelled;
  }
  return Verdict::kLost;
}

constexpr size_t kMostErrors = 1000;
constexpr size_t kMostWarnings = 1000;
constexpr uint32_t kNotSelected = UINT32_MAX;

// Past the run's budget, an attempt keeps only this much of its output, and of
// each message.
constexpr size_t kRationedBytes = 2 * kKiB;

void Ration(Attempt& attempt, size_t& spent) {
  const bool over = spent > kRunOutputBytes;
  const bool cuts_output = over && attempt.output.size() > kRationedBytes;
  if (cuts_output) attempt.output = Abridge(attempt.output, kRationedBytes);
  spent += attempt.output.size();
  for (Part& part : attempt.parts) {
    if (cuts_output) part.output_position = attempt.output.size();
    if (over) part.message = Abridge(part.message, kRationedBytes);
    spent += part.message.size();
  }
}

void ExplainSettingAside(const Policy& policy, TestResult& result) {
  if ((!policy.IsSkipped() && !policy.IsQuarantined()) ||
      FailsRun(result.verdict, false))
    return;
  result.is_set_aside = true;
  result.reason = absl::StrCat(
      policy.IsSkipped() ? "skipped by " + policy.skip_source
                         : "quarantined by " + policy.quarantine_source,
      result.reason.empty() ? "" : "; ", result.reason);
}

bool IsPlainPass(const TestResult& result) {
  return result.verdict == Verdict::kPassed && !result.is_set_aside &&
         result.attempts.back().sanitizer_reports.empty();
}

}  // namespace

bool WentWrong(Outcome outcome) {
  return outcome == Outcome::kFailed || outcome == Outcome::kCrashed ||
         outcome == Outcome::kTimedOut;
}

bool IsExcused(const Attempt& attempt, const Policy& policy) {
  return attempt.sanitizer_reports.empty() &&
         (policy.IsQuarantined()
              ? WentWrong(attempt.outcome)
              : policy.xfail && attempt.outcome == Outcome::kFailed);
}

Verdict VerdictOf(const std::vector<Attempt>& attempts, const Policy& policy) {
  const Attempt& last = attempts.back();
  const bool rerun = attempts.size() > 1;
  if (last.outcome == Outcome::kPassed && policy.xfail &&
      !policy.IsQuarantined())
    return Verdict::kXpassed;
  if (last.outcome == Outcome::kPassed)
    return rerun ? Verdict::kFlaky : Verdict::kPassed;
  if (IsExcused(last, policy))
    return rerun ? Verdict::kFlaky : Verdict::kXfailed;
  // A rerun that skips, or is cancelled, excuses nothing.
  if (rerun && !WentWrong(last.outcome))
    return Plainly(attempts[attempts.size() - 2].outcome);
  return Plainly(last.outcome);
}

std::string FailureText(const Attempt& attempt) {
  std::string text;
  for (const Part& part : attempt.parts) {
    if (!part.is_skip)
      absl::StrAppend(&text, part.file, ":", part.line, ": ", part.message,
                      "\n");
  }
  if (!attempt.cause.empty())
    absl::StrAppend(&text, attempt.cause, "\n", attempt.output);
  return text;
}

Ledger::Ledger(RunRecord& record, const Plan& plan, Reporter& reporter,
               const std::vector<TestId>& selected)
    : record_(record), plan_(plan), reporter_(reporter), selected_(selected) {
  FitCatalog(selected.size());
  if (plan.keep_passed) record_.results.reserve(selected.size());
  if (!record.settings.rerun_on.empty())
    rerun_on_ = std::make_unique<RE2>(record.settings.rerun_on, RE2::Quiet);
}

Ledger::~Ledger() = default;

void Ledger::FitCatalog(size_t added) {
  places_.resize(record_.catalog.tests.size(), kNotSelected);
  for (size_t place = selected_.size() - added; place < selected_.size();
       ++place)
    places_[selected_[place]] = static_cast<uint32_t>(place);
  record_.last_results.resize(record_.catalog.tests.size());
  record_.suite_overheads.resize(record_.catalog.suites.size());
}

void Ledger::Grow(size_t added) {
  FitCatalog(added);
  if (added == 0) return;
  Iteration& only = iterations_[0];
  // It has been dropped if all its tests so far are settled.
  only.settled.resize(selected_.size() - added, true);
  only.settled.resize(selected_.size(), false);
  only.left += added;
  record_.counts.selected += added;
}

void Ledger::OpenIteration(int64_t iteration, int seed) {
  if (!selected_.empty())
    iterations_[iteration] = {std::vector<bool>(selected_.size()),
                              selected_.size()};
  record_.counts.selected += selected_.size();
  reporter_.IterationStarted(iteration, seed);
}

TestResult Ledger::TakeResult(TestId test, int64_t iteration) {
  if (auto earlier = awaiting_rerun_.extract({iteration, test}))
    return std::move(earlier.mapped());
  TestResult result;
  result.test = test;
  result.iteration = iteration;
  return result;
}

bool Ledger::Conclude(TestId test, int64_t iteration, Attempt attempt,
                      bool hold) {
  if (auto doubted = doubted_.extract({iteration, test});
      doubted && attempt.outcome == Outcome::kPassed)
    attempt = std::move(doubted.mapped());
  Counts& counts = record_.counts;
  for (const Subtest& subtest : attempt.subtests) {
    ++counts.subtests;
    if (WentWrong(subtest.outcome)) ++counts.failed_subtests;
  }
  record_.last_results[test].elapsed = attempt.elapsed;
  TestResult result = TakeResult(test, iteration);
  if (!result.attempts.empty()) ++counts.reruns;
  result.attempts.push_back(std::move(attempt));
  const Policy& policy = plan_.policies.For(test);
  result.verdict = VerdictOf(result.attempts, policy);
  if (WentWrong(result.attempts.back().outcome) && !policy.xfail)
    troubled_processes_.insert(result.attempts.back().process);
  const bool is_rerun = DeservesRerun(result);
  if (is_rerun || (hold && reruns_allowed_ && FailsRun(result.verdict, false) &&
                   WentWrong(result.attempts.back().outcome))) {
    process_cited_[result.attempts.back().process] = true;
    reporter_.AttemptFailed(result);
    awaiting_rerun_[{iteration, test}] = std::move(result);
    return is_rerun;
  }
  if (result.verdict == Verdict::kXpassed) {
    result.reason =
        absl::StrCat("passed, but ", policy.xfail_source,
                     " declares it an expected failure; remove the xfail");
  }
  Settle(result, true);
  return false;
}

void Ledger::Resolve(TestId test, int64_t iteration,
                     std::optional<Attempt> attempt,
                     std::optional<Verdict> verdict, std::string reason) {
  TestResult result = TakeResult(test, iteration);
  const bool is_new = attempt.has_value();
  if (is_new) {
    // Reports would show the failure before a skip as the test's last word.
    if (verdict == Verdict::kSkipped) result.attempts.clear();
    if (!result.attempts.empty()) ++record_.counts.reruns;
    record_.last_results[test].elapsed = attempt->elapsed;
    result.attempts.push_back(*std::move(attempt));
  }
  result.verdict =
      verdict ? *verdict : VerdictOf(result.attempts, plan_.policies.For(test));
  result.reason = std::move(reason);
  Settle(result, is_new);
}

void Ledger::Overturn(TestId test, int64_t iteration, Attempt attempt,
                      std::string reason) {
  std::vector<TestResult>& results = record_.results;
  TestResult result = {test, iteration, Verdict::kPassed, {}, "", std::nullopt};
  if (const auto kept = std::find_if(results.begin(), results.end(),
                                     [&](const TestResult& other) {
                                       return other.test == test &&
                                              other.iteration == iteration;
                                     });
      kept != results.end()) {
    result = std::move(*kept);
    results.erase(kept);
  }
  RunError shown;
  shown.kind = RunError::Kind::kFailure;
  shown.binary = record_.catalog.BinaryOf(test).name;
  shown.phase = PhaseName(Phase::kExit);
  shown.message = absl::StrCat(record_.catalog.FullName(test), ": ", reason);
  shown.output = attempt.output;
  reporter_.ErrorRecorded(shown);

  --record_.counts[result.verdict];
  result.verdict = Plainly(attempt.outcome);
  ++record_.counts[result.verdict];
  ++record_.counts.reruns;
  record_.last_results[test].verdict = result.verdict;
  has_failure_ = true;
  result.attempts.push_back(std::move(attempt));
  result.reason = std::move(reason);
  Keep(result, true);
}

bool Ledger::DeservesRerun(const TestResult& result) const {
  const Attempt& last = result.attempts.back();
  const auto allowed =
      static_cast<size_t>(plan_.policies.For(result.test).reruns);
  if (!reruns_allowed_ || result.attempts.size() > allowed ||
      !WentWrong(last.outcome) || !FailsRun(result.verdict, false) ||
      !last.sanitizer_reports.empty()) {
    return false;
  }
  return !rerun_on_ ||
         RE2::PartialMatch(ValidUtf8(FailureText(last)), *rerun_on_);
}

void Ledger::Abandon(TestId test, int64_t iteration, Verdict verdict,
                     const std::string& reason) {
  TestResult result = TakeResult(test, iteration);
  const bool ran = !result.attempts.empty();
  if (!ran) result.verdict = verdict;
  result.reason = ran ? absl::StrCat("not rerun: ", reason) : reason;
  Settle(result, false);
}

void Ledger::SettleUnrunnable(std::vector<TestId>& tests, int64_t iteration) {
  const auto settles = [&](TestId test) {
    const Policy& policy = plan_.policies.For(test);
    if (policy.IsSkipped()) {
      Abandon(test, iteration, Verdict::kSkipped, "");
    } else if (!policy.refusal.empty()) {
      Abandon(test, iteration,
              policy.IsQuarantined() ? Verdict::kXfailed : Verdict::kFailed,
              policy.refusal);
    }
    return !policy.IsRunnable();
  };
  tests.erase(std::remove_if(tests.begin(), tests.end(), settles), tests.end());
}

bool Ledger::MarkSettled(const TestResult& result) {
  const auto iteration = iterations_.find(result.iteration);
  const uint32_t place = places_[result.test];
  if (iteration == iterations_.end() || place == kNotSelected ||
      iteration->second.settled[place])
    return false;
  iteration->second.settled[place] = true;
  if (--iteration->second.left == 0) iterations_.erase(iteration);
  ++settled_;
  return true;
}

void Ledger::Settle(TestResult& result, bool new_attempt) {
  if (!MarkSettled(result)) {
    RunError error;
    error.phase = "protocol";
    error.message = absl::StrCat(record_.catalog.FullName(result.test),
                                 " ended twice, or was never selected");
    AddError(std::move(error));
    return;
  }
  ExplainSettingAside(plan_.policies.For(result.test), result);
  ++record_.counts[result.verdict];
  std::optional<Verdict>& last = record_.last_results[result.test].verdict;
  const bool had_failed = last && FailsRun(*last, record_.fail_on_flaky);
  const bool fails = FailsRun(result.verdict, record_.fail_on_flaky);
  // A later iteration that never ran says nothing new about the test.
  const bool no_news =
      last && result.verdict == Verdict::kCancelled && result.attempts.empty();
  if (!had_failed && !no_news) last = result.verdict;
  has_failure_ = has_failure_ || fails;
  reporter_.TestSettled(result, new_attempt);
  if (plan_.keep_passed || !IsPlainPass(result))
    Keep(result, fails && !had_failed);
}

void Ledger::Keep(TestResult& result, bool first_failure) {
  if (IsFull() && !first_failure) return;
  for (Attempt& attempt : result.attempts) {
    Ration(attempt,
           WentWrong(attempt.outcome) ? failing_bytes_ : passing_bytes_);
    process_cited_[attempt.process] = true;
  }
  record_.results.push_back(std::move(result));
}

bool Ledger::IsFull() const {
  return record_.repeat < 0 && record_.results.size() >= kMaxEndlessResults;
}

void Ledger::AddError(RunError error) {
  has_failure_ = true;
  if (error.process) troubled_processes_.insert(*error.process);
  const std::string where =
      error.part ? absl::StrCat(error.part->file, ":", error.part->line, ":",
                                error.part->message)
                 : "";
  std::tuple key(error.binary, error.phase,
                 absl::StrCat(where, error.message,
                              error.sanitizer_reports.empty()
                                  ? ""
                                  : error.sanitizer_reports.front()));
  if (record_.errors.size() >= kMostErrors) {
    // One entry of each kind stands for all the rest.
    const RunError::Kind kind = error.kind;
    error = RunError();
    error.kind = kind;
    error.phase = "various";
    error.message =
        absl::StrCat("only the first ", kMostErrors, " errors are listed");
    key = {"", "",
           kind == RunError::Kind::kFailure ? "failures" : "worker errors"};
  }
  const auto [entry, is_new] =
      error_index_.emplace(std::move(key), record_.errors.size());
  if (!is_new) {
    ++record_.errors[entry->second].occurrences;
    return;
  }
  if (error.process) process_cited_[*error.process] = true;
  record_.errors.push_back(std::move(error));
  reporter_.ErrorRecorded(record_.errors.back());
}

void Ledger::Warn(const std::string& warning) {
  std::vector<std::string>& warnings = record_.warnings;
  if (warnings.size() >= kMostWarnings ||
      std::find(warnings.begin(), warnings.end(), warning) != warnings.end())
    return;
  warnings.push_back(warning);
  reporter_.Warned(warning);
}

void Ledger::AddProperty(PropertyRecorded property, int64_t iteration) {
  if (property.owner != Owner::kTest) {
    Properties& properties = property.owner == Owner::kRun
                                 ? record_.properties
                                 : record_.suite_properties[property.id];
    SetProperty(properties, property.key, std::move(property.value));
    return;
  }
  if (!plan_.keep_passed) return;  // No report will show it.
  const auto result = std::find_if(
      record_.results.rbegin(), record_.results.rend(),
      [&](const TestResult& kept) {
        return kept.test == property.id && kept.iteration == iteration;
      });
  if (result != record_.results.rend() && !result->attempts.empty()) {
    SetProperty(result->attempts.back().properties, property.key,
                std::move(property.value));
  }
}

void Ledger::AddSpan(const PhaseSpan& span) {
  if (!plan_.keep_passed || IsFull()) return;
  process_cited_[span.process] = true;
  record_.spans.push_back(span);
}

ProcessId Ledger::OpenProcess(ProcessRecord process) {
  if (free_processes_.empty()) {
    free_processes_.push_back(static_cast<ProcessId>(record_.processes.size()));
    record_.processes.emplace_back();
    process_cited_.push_back(false);
  }
  const ProcessId id = free_processes_.back();
  free_processes_.pop_back();
  record_.processes[id] = std::move(process);
  return id;
}

bool Ledger::WantsFolderOf(ProcessId process) const {
  return kept_folders_ < kMaxKeptFolders &&
         (plan_.keep_temp == KeepTemp::kAll ||
          (plan_.keep_temp == KeepTemp::kFailed &&
           troubled_processes_.count(process) > 0));
}

void Ledger::NoteKeptFolder(ProcessId process, std::string path) {
  if (path.empty()) return;
  ++kept_folders_;
  process_cited_[process] = true;
  record_.kept_folder = path.substr(0, path.rfind('/'));
  record_.processes[process].temp_folder = std::move(path);
}

void Ledger::CloseProcess(ProcessId process, Duration end) {
  troubled_processes_.erase(process);
  record_.processes[process].end = end;
  if (record_.repeat < 0 && !process_cited_[process])
    free_processes_.push_back(process);
}

void Ledger::Close(Duration elapsed) {
  while (!iterations_.empty()) {
    const auto [iteration, open] = *iterations_.begin();
    for (size_t place = 0; place < selected_.size(); ++place) {
      if (!open.settled[place])
        Abandon(selected_[place], iteration, Verdict::kLost,
                "no worker reported it");
    }
  }
  std::sort(record_.results.begin(), record_.results.end(),
            [](const TestResult& a, const TestResult& b) {
              return Key(a.iteration, a.test) < Key(b.iteration, b.test);
            });
  record_.elapsed = elapsed;
  record_.status = Judge(record_);
}

}  // namespace gtest_parallel::internal
