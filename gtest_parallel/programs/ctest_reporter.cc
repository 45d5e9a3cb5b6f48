#include "gtest_parallel/programs/ctest_reporter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "gtest_parallel/discovery/ctest/groups.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/console/github.h"
#include "gtest_parallel/report/console/summary.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kUsualNameWidth = 30;
// Under -V a longer line is broken, so that one without end costs no more.
constexpr size_t kLongestShownLine = 64 * kKiB;

}  // namespace

CtestReporter::CtestReporter(const TreeRequest& request, CtestFiles files,
                             const Style& style, Sink out, Sink errors)
    : request_(request),
      files_(std::move(files)),
      out_(style),
      sink_(std::move(out)),
      errors_(std::move(errors)) {}

EntryListener CtestReporter::Listener() {
  return {[this](const Entry& entry, EntryListener::Ended ended) {
            Progress& progress = *by_entry_.at(&entry);
            // The trials of a diagnosis come after the entry's verdict.
            if (progress.started && progress.round.counts.Settled() == 0)
              progress.ended[ended.process] = std::move(ended);
          },
          request_.is_as_ctest};
}

void CtestReporter::RunStarted(const RunRecord& record) {
  record_ = &record;
  columns_.longest_name = options_.name_width
                              ? static_cast<size_t>(*options_.name_width)
                              : kUsualNameWidth;
  const std::vector<size_t> numbers = NumberEntries(request_.choices);
  for (size_t index = 0; index < numbers.size(); ++index) {
    entries_in_tree_ = std::max(entries_in_tree_, numbers[index]);
    if (!IsChosen(request_.choices[index])) continue;
    Progress& progress = all_.emplace_back();
    progress.entry = request_.entries[index].get();
    progress.number = columns_.highest_number = numbers[index];
    columns_.longest_name =
        std::max(columns_.longest_name, progress.entry->name.size());
  }
  columns_.entries = all_.size();
  for (Progress& progress : all_) by_entry_[progress.entry] = &progress;
  for (BinaryId binary = 0; binary < record.catalog.binaries.size(); ++binary)
    BinaryAdded(binary);
  out_.AddLine("Test project " + request_.tree.ctest().tree);
}

void CtestReporter::BinaryAdded(BinaryId binary) {
  for (auto [id, end] = record_->catalog.TestsOf(binary); id < end; ++id) {
    const Test& test = record_->catalog.tests[id];
    if (test.selection != Selection::kSelected || test.way != Way::kInWorker)
      continue;
    ++ProgressOf(id).shared_tests;
    ProgressOf(id).binary = binary;
  }
}

CtestReporter::Progress& CtestReporter::ProgressOf(TestId test) {
  return *by_entry_.at(record_->catalog.tests[test].entry.get());
}

void CtestReporter::Begin(Progress& progress) {
  if (progress.started) return;
  ShowDisabledBefore(progress.number);
  progress.started = absl::Now();
  PrintStartLine(out_, columns_, *progress.entry, progress.number);
}

void CtestReporter::ShowDisabledBefore(size_t number) {
  if (record_->also_run_disabled) return;
  for (; next_disabled_ < all_.size() && all_[next_disabled_].number < number;
       ++next_disabled_) {
    Progress& progress = all_[next_disabled_];
    if (!progress.entry->disabled) continue;
    PrintStartLine(out_, columns_, *progress.entry, progress.number);
    CtestResult result;
    result.status = CtestResult::Status::kDisabled;
    result.completion = "Disabled";
    result.started = absl::Now();
    Show(progress, std::move(result), /*is_counted=*/true);
  }
}

void CtestReporter::TestStarted(int worker, TestId test) {
  Progress& progress = ProgressOf(test);
  EndRounds();
  const bool is_new = !progress.started;
  Begin(progress);
  by_worker_[worker] = progress.shared_tests == 0 ? &progress : nullptr;
  if (is_new && options_.is_verbose) {
    out_.Add("\n");
    ShowLines(
        progress,
        absl::StrCat("Test command: ", CommandText(*progress.entry),
                     "\nWorking Directory: ",
                     progress.entry->properties->working_directory, "\n"));
  }
}

void CtestReporter::AddToRound(Progress& progress, const TestResult& result) {
  EntryRound& round = progress.round;
  if (!result.attempts.empty()) {
    if (auto node = progress.ended.extract(result.attempts.back().process)) {
      progress.elapsed += node.mapped().elapsed;
      if (++round.processes == 1) {
        round.exit = node.mapped().exit;
        round.output = std::move(node.mapped().output);
      }
    }
  }
  round.Add(result, *record_);
}

void CtestReporter::AttemptFailed(const TestResult& result) {
  Progress& progress = ProgressOf(result.test);
  // In a shared process only that test runs again. And CTest has one line for
  // an entry that cannot start.
  if (progress.shared_tests > 0 ||
      absl::StartsWith(result.attempts.back().cause, kNotRunOpening))
    return;
  // The rerun may have been made already, to check a fork.
  if (std::exchange(progress.attempts, result.attempts.size()) <
      result.attempts.size())
    EndRounds();
  TestResult so_far = result;
  const Outcome outcome = result.attempts.back().outcome;
  so_far.verdict = outcome == Outcome::kTimedOut  ? Verdict::kTimedOut
                   : outcome == Outcome::kCrashed ? Verdict::kCrashed
                                                  : Verdict::kFailed;
  AddToRound(progress, so_far);
  if (progress.round.counts.Settled() == 1) ending_.push_back(&progress);
  progress.will_rerun = true;
}

void CtestReporter::TestSettled(const TestResult& result,
                                bool /*new_attempt*/) {
  Progress& progress = ProgressOf(result.test);
  if (progress.will_rerun) EndRounds();
  AddToRound(progress, result);
  if (progress.round.counts.Settled() ==
      std::max<uint64_t>(progress.shared_tests, 1))
    ending_.push_back(&progress);
  if (progress.shared_tests == 0) return;
  for (const Attempt& attempt : result.attempts) {
    progress.processes.insert(attempt.process);
    progress.elapsed += attempt.elapsed;
  }
}

void CtestReporter::OutputArrived(int worker, absl::string_view bytes) {
  if (options_.is_verbose && by_worker_[worker] != nullptr)
    ShowLines(*by_worker_[worker], bytes);
}

void CtestReporter::ShowLines(Progress& progress, absl::string_view bytes) {
  std::string& line = progress.unfinished_line;
  while (!bytes.empty()) {
    const size_t length = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
    line.append(bytes.data(), length);
    bytes.remove_prefix(length);
    if (line.back() != '\n' && line.size() < kLongestShownLine) return;
    out_.Add(progress.number, ": ");
    out_.AddOutput(std::exchange(line, {}));
    out_.EndLine();
  }
}

bool CtestReporter::HasProcessRunning(const Progress& progress) const {
  return std::any_of(progress.processes.begin(), progress.processes.end(),
                     [&](ProcessId id) {
                       const ProcessRecord& process = record_->processes[id];
                       return process.end == process.start;
                     });
}

void CtestReporter::EndRounds() {
  for (Progress* progress : std::exchange(ending_, {})) {
    // A whole binary may yet fail as it exits.
    if (record_->repeat == 1 && HasProcessRunning(*progress) &&
        !OnlyTestOf(*progress->entry)) {
      ending_.push_back(progress);
    } else if (progress->started || progress->round.was_blocked ||
               progress->round.counts[Verdict::kCancelled] == 0) {
      EndRound(*progress);
    }
  }
}

void CtestReporter::EndRound(Progress& progress) {
  Begin(progress);
  CtestResult result;
  result.entry = progress.entry;
  result.started = progress.started.value_or(absl::Now());
  result.elapsed = std::exchange(progress.elapsed, {});
  progress.started.reset();
  if (!progress.will_rerun) progress.ended.clear();
  const EntryRound round = std::exchange(progress.round, {});
  Conclude(round, result);
  AddNewErrors(progress, result);
  if (result.completion == "Cancelled" && options_.stop_time &&
      *options_.stop_time <= absl::Now())
    result.status = CtestResult::Status::kTimeout;
  if (!progress.unfinished_line.empty()) ShowLines(progress, "\n");
  if (options_.is_verbose && progress.shared_tests > 0)
    ShowLines(progress, result.output);
  ++progress.rounds;
  const bool is_counted =
      progress.rounds == (options_.repeats_until_failure ? record_->repeat : 1);
  Show(progress, std::move(result), is_counted);
}

void CtestReporter::Show(Progress& progress, CtestResult result,
                         bool is_counted) {
  result.entry = progress.entry;
  result.number = progress.number;
  if (!progress.result) ++done_;
  if (result.status == CtestResult::Status::kNotRun)
    out_.AddOutput(result.output);
  PrintEndLine(out_, columns_, result,
               is_counted ? std::optional(done_) : std::nullopt);
  if (result.HasFailed() && result.HasStarted() &&
      options_.shows_failed_output) {
    out_.AddOutput(result.output);
    out_.Add("\n");
  }
  files_.Add(result, entries_in_tree_,
             !result.HasFailed() && progress.rounds >= record_->repeat);
  // A later iteration does not make up for a failure.
  if (!progress.has_failed) progress.result = std::move(result);
  progress.has_failed = !std::exchange(progress.will_rerun, false) &&
                        progress.result->HasFailed();
}

bool CtestReporter::AddNewErrors(Progress& progress, CtestResult& result) {
  const size_t known = progress.errors.size();
  for (size_t index = 0;
       progress.shared_tests > 0 && index < record_->errors.size(); ++index) {
    const RunError& error = record_->errors[index];
    if (error.binary != record_->catalog.binaries[progress.binary].name)
      continue;
    const auto ran_there = [&](const Progress& one) {
      return error.process && one.processes.count(*error.process) > 0;
    };
    // Of an error that several processes had, only the first is on record.
    const bool is_anothers = error.occurrences == 1 && !ran_there(progress) &&
                             std::any_of(all_.begin(), all_.end(), ran_there);
    if (!is_anothers && progress.errors.insert(index).second)
      AddError(error, record_->catalog, result);
  }
  return progress.errors.size() > known;
}

void CtestReporter::ShowLateErrors() {
  for (Progress& progress : all_) {
    if (!progress.result) continue;
    CtestResult result = *progress.result;
    if (!AddNewErrors(progress, result)) continue;
    progress.has_failed = false;  // So that this result replaces the last.
    Show(progress, std::move(result), /*is_counted=*/false);
  }
}

// CTest says nothing of the entries that a run never came to. Unless another
// has failed, they are all that can show why the run has not passed.
void CtestReporter::EndUnstarted() {
  const bool has_failure =
      std::any_of(all_.begin(), all_.end(),
                  [](const Progress& progress) { return progress.has_failed; });
  bool is_cut_short = false;
  for (Progress& progress : all_) {
    if (progress.round.counts.Settled() == 0) continue;
    is_cut_short |= !progress.started;
    if (progress.started || (!has_failure && record_->interrupted_by.empty()))
      EndRound(progress);
  }
  if (!is_cut_short) ShowDisabledBefore(SIZE_MAX);
}

void CtestReporter::Noticed(absl::string_view line) {
  Write();
  errors_(
      AsLogText(absl::StrCat("gtest_parallel: ", PrintableLine(line), "\n")));
}

void CtestReporter::Warned(absl::string_view line) {
  Noticed(absl::StrCat("warning: ", line));
}

void CtestReporter::StacksArrived(absl::string_view stacks) {
  errors_(AsLogText(Printable(stacks)));
}

void CtestReporter::Flush(Duration /*now*/) {
  EndRounds();
  Write();
}

void CtestReporter::Write() {
  if (out_.text().empty()) return;
  sink_(AsLogText(out_.text(), record_->settings.ci == CiKind::kGithub));
  out_.Clear();
}

void CtestReporter::RunFinished(const RunRecord& record) {
  EndRounds();
  ShowLateErrors();
  EndUnstarted();
  std::vector<const CtestResult*> results;
  bool any_counts = false;
  for (const Progress& progress : all_) {
    if (!progress.result) continue;
    results.push_back(&*progress.result);
    any_counts |= progress.result->status != CtestResult::Status::kDisabled;
  }
  Write();
  if (const std::string commands = Annotations(record); !commands.empty())
    sink_(commands);
  const bool has_passed = record.status == RunStatus::kPassed;
  // It comes first, so that the log ends as CTest's does.
  if (!has_passed || record.counts[Verdict::kFlaky] > 0 || record.HasLeftOut())
    out_.Add(FormatSummary(record, out_.style()));
  const bool is_over = record.interrupted_by.empty();
  if (is_over && any_counts)
    PrintTotals(out_, results, record.elapsed, options_.sums_up_labels);
  Write();
  if (!is_over) return;
  written_ = files_.Finish(results);
  if (!any_counts && !record.HasLeftOut() && options_.without_tests != "ignore")
    errors_("No tests were found!!!\n");
  if (has_passed) return;
  errors_("Errors while running CTest\n");
  if (!options_.shows_failed_output)
    errors_(absl::StrCat("Output from these tests are in: ",
                         PrintableLine(files_.LogPath("Test")), "\n"));
}

}  // namespace gtest_parallel::internal
