#include "gtest_parallel/supervise/ledger.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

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

void Explain(const Policy& policy, TestResult& result) {
  if (result.verdict == Verdict::kXpassed) {
    result.reason =
        absl::StrCat("passed, but ", policy.xfail_source,
                     " declares it an expected failure; remove the xfail");
  } else if (result.verdict == Verdict::kXfailed && !result.attempts.empty() &&
             result.attempts.back().is_forgiven) {
    result.reason =
        "it fails, but its program exits with 0, so CTest would pass it";
  }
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

Ledger::Ledger(RunRecord& record, const Plan& plan, Reporter& reporter)
    : record_(record), plan_(plan), reporter_(reporter) {
  Expect({}, 0);
  if (plan.keep_passed) record_.results.reserve(record.catalog.SelectedCount());
}

void Ledger::Expect(const std::vector<TestId>& tests, int64_t iteration) {
  places_.resize(record_.catalog.tests.size(), kNotSelected);
  record_.last_results.resize(record_.catalog.tests.size());
  record_.suite_overheads.resize(record_.catalog.suites.size());
  if (tests.empty()) return;
  Iteration& open = iterations_[iteration];
  for (const TestId test : tests) {
    if (places_[test] == kNotSelected) {
      places_[test] = static_cast<uint32_t>(expected_.size());
      expected_.push_back(test);
    }
  }
  open.is_awaited.resize(expected_.size());
  for (const TestId test : tests) open.is_awaited[places_[test]] = true;
  open.left += tests.size();
  record_.counts.selected += tests.size();
}

bool Ledger::StopAwaiting(TestId test, int64_t iteration) {
  const auto open = iterations_.find(iteration);
  const uint32_t place = places_[test];
  if (open == iterations_.end() || place >= open->second.is_awaited.size() ||
      !open->second.is_awaited[place])
    return false;
  open->second.is_awaited[place] = false;
  if (--open->second.left == 0) iterations_.erase(open);
  return true;
}

void Ledger::Withdraw(TestId test, int64_t iteration) {
  if (StopAwaiting(test, iteration)) --record_.counts.selected;
}

bool Ledger::Append(TestId test, int64_t iteration, Attempt attempt) {
  Counts& counts = record_.counts;
  for (const Subtest& subtest : attempt.subtests) {
    ++counts.subtests;
    if (WentWrong(subtest.outcome)) ++counts.failed_subtests;
  }
  record_.last_results[test].elapsed = attempt.elapsed;
  const Policy& policy = plan_.policies.For(test);
  if (WentWrong(attempt.outcome) && !policy.xfail)
    troubled_processes_.insert(attempt.process);

  Open& open = open_[{iteration, test}];
  std::vector<Attempt>& attempts = open.result.attempts;
  if (!attempts.empty()) ++counts.reruns;
  attempts.push_back(std::move(attempt));
  open.is_new = true;
  const Judgement judgement = Judge(attempts, policy);
  open.result.test = test;
  open.result.iteration = iteration;
  open.result.verdict = judgement.verdict;
  return reruns_allowed_ && judgement.deserves_rerun;
}

void Ledger::AwaitRerun(TestId test, int64_t iteration) {
  Open& open = open_.at({iteration, test});
  for (const Attempt& attempt : open.result.attempts)
    process_cited_[attempt.process] = true;
  if (WentWrong(open.result.attempts.back().outcome) &&
      std::exchange(open.is_new, false))
    reporter_.AttemptFailed(open.result);
}

void Ledger::Abandon(TestId test, int64_t iteration, Verdict verdict,
                     const std::string& reason) {
  TestResult& result = open_[{iteration, test}].result;
  if (result.attempts.empty()) {
    result = {test, iteration, verdict, {}, reason, std::nullopt};
  } else {
    result.reason = absl::StrCat("not rerun: ", reason);
  }
  Settle(test, iteration);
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

void Ledger::Settle(TestId test, int64_t iteration) {
  auto open = open_.extract({iteration, test});
  TestResult& result = open.mapped().result;
  if (!StopAwaiting(test, iteration)) {
    RunError error;
    error.phase = "protocol";
    error.message = absl::StrCat(record_.catalog.FullName(result.test),
                                 " ended twice, or was never selected");
    AddError(std::move(error));
    return;
  }
  ++settled_;
  Explain(plan_.policies.For(test), result);
  ++record_.counts[result.verdict];
  std::optional<Verdict>& last = record_.last_results[result.test].verdict;
  const bool had_failed = last && FailsRun(*last, record_.fail_on_flaky);
  const bool fails = FailsRun(result.verdict, record_.fail_on_flaky);
  // A later iteration that never ran says nothing new about the test.
  const bool no_news =
      last && result.verdict == Verdict::kCancelled && result.attempts.empty();
  if (!had_failed && !no_news) last = result.verdict;
  has_failure_ = has_failure_ || fails;
  if (FailsRun(result.verdict, false)) {
    failed_binaries_.insert(record_.catalog.SuiteOf(test).binary);
    failed_entries_.insert(record_.catalog.tests[test].entry.get());
  }

  reporter_.TestSettled(result, open.mapped().is_new);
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
  const std::vector<Binary>& binaries = record_.catalog.binaries;
  for (BinaryId binary = 0; binary < binaries.size(); ++binary) {
    if (binaries[binary].name == error.binary) failed_binaries_.insert(binary);
  }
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
    for (size_t place = 0; place < open.is_awaited.size(); ++place) {
      if (open.is_awaited[place])
        Abandon(expected_[place], iteration, Verdict::kLost,
                "no worker reported it");
    }
  }
  // These have been withdrawn.
  for (const TestId test : expected_) {
    if (!record_.last_results[test].verdict)
      record_.catalog.tests[test].selection = Selection::kExcluded;
  }
  record_.elapsed = elapsed;
  record_.status = Judge(record_);
}

}  // namespace gtest_parallel::internal
