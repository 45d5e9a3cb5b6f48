// The console of a build tree's log. An entry's line comes when its last test
// has its verdict, after the blocks of those that went wrong.

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/console/failures_console.h"
#include "gtest_parallel/report/entry_results.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

constexpr Duration kTimeUntilEntryIsNamed = std::chrono::seconds(10);

class EntriesConsole final : public FailuresConsole {
 public:
  using FailuresConsole::FailuresConsole;

  void RunStarted(const RunRecord& record) override {
    FailuresConsole::RunStarted(record);
    for (BinaryId binary = 0; binary < catalog().binaries.size(); ++binary) {
      if (catalog().binaries[binary].is_listed) BinaryAdded(binary);
    }
  }

  void BinaryAdded(BinaryId binary) override {
    const Entry* disabled = nullptr;
    for (auto [id, end] = catalog().TestsOf(binary); id < end; ++id) {
      const Test& test = catalog().tests[id];
      if (test.selection == Selection::kSelected && test.way == Way::kInWorker)
        ++sizes_[{binary, test.entry.get()}];
      if (test.selection == Selection::kDisabled && test.entry &&
          test.entry->disabled && !out().style().brief &&
          std::exchange(disabled, test.entry.get()) != test.entry.get())
        out().AddLine(Color::kYellow, "[ DISABLED ] ", NameOf(id));
    }
  }

  void AttemptFailed(const TestResult& result) override {
    CloseHeard();
    FailuresConsole::AttemptFailed(result);
  }

  void RunFinished(const RunRecord& record) override {
    CloseHeard();
    while (!open_.empty()) Close(open_.begin()->first);
    FailuresConsole::RunFinished(record);
  }

 private:
  using Source = std::pair<BinaryId, const Entry*>;
  using Key = std::pair<Source, int64_t>;  // With the iteration.

  struct Open {
    std::string name;
    EntryTally tally;
    bool has_news = false;   // It is not merely what a stopped run has left.
    bool has_block = false;  // Of its latest test.
    std::string reason;      // Likewise.
  };

  void ShowResult(const TestResult& result, bool new_attempt) override {
    const Test& test = catalog().tests[result.test];
    const Key key = {{catalog().SuiteOf(result.test).binary, test.entry.get()},
                     result.iteration};
    if (heard_ != key) CloseHeard();
    FailuresConsole::ShowResult(result, new_attempt);
    Open& open = open_[key];
    if (open.name.empty()) open.name = NameOf(result.test);
    open.tally.Add(result);
    open.has_news |=
        HasResultLine(result) || record().last_results[result.test].was_blocked;
    open.has_block = IsWorthShowing(result);
    open.reason = ReasonOf(result);
    // The tests of an entry's own process are settled in a row, and nothing
    // says beforehand how many they are.
    if (test.way != Way::kInWorker) {
      heard_ = key;
    } else if (open.tally.counts.Settled() == sizes_[key.first]) {
      Close(key);
    }
  }

  void ShowError(const RunError& error) override {
    CloseHeard();
    FailuresConsole::ShowError(error);
  }

  void Refresh(Duration now) override {
    CloseHeard();
    NameLongRunning(now, kTimeUntilEntryIsNamed);
    Write();
  }

  std::string NameOf(TestId id) const {
    const Test& test = catalog().tests[id];
    if (test.IsWholeEntry()) return catalog().FullName(id);
    return test.entry ? test.entry->name : catalog().BinaryOf(id).name;
  }

  // With its start-up and its exit, where the run has measured those.
  Duration TimeOf(const Key& key, const Open& open) {
    for (; timed_ < record().entry_times.size(); ++timed_) {
      const EntryTime& time = record().entry_times[timed_];
      times_[catalog().tests[time.entry].entry.get()] += time.whole;
    }
    const auto known = times_.extract(key.first.second);
    return known ? known.mapped() : open.tally.in_tests;
  }

  void CloseHeard() {
    if (const std::optional<Key> key = std::exchange(heard_, {})) Close(*key);
  }

  void Close(Key key) {
    const Open open = std::move(open_.extract(key).mapped());
    const Duration time = TimeOf(key, open);
    const Counts& counts = open.tally.counts;
    const Verdict verdict = open.tally.verdict();
    const bool is_one_test = counts.Settled() == 1;
    // The block of a lone test ends with a line that says as much.
    if (!open.has_news || (is_one_test && open.has_block) ||
        (out().style().brief && !FailsRun(verdict, /*fail_on_flaky=*/true)))
      return;
    PrintTag(out(), verdict);
    out().AddName(open.name);
    if (!is_one_test) {
      out().Add(": ", Plural(counts.Settled(), "test"));
      for (const Verdict other : kAllVerdicts) {
        if (other != Verdict::kPassed && counts[other] > 0)
          out().Add(", ", counts[other], " ", Name(other));
      }
    }
    if (out().style().print_time)
      out().Add(" (", time / std::chrono::milliseconds(1), " ms)");
    if (is_one_test && !open.reason.empty()) out().AddName(": " + open.reason);
    out().Add('\n');
  }

  std::map<Source, uint64_t> sizes_;  // Of those that run in our processes.
  std::map<Key, Open> open_;
  std::optional<Key> heard_;
  std::map<const Entry*, Duration> times_;
  size_t timed_ = 0;  // So many of the record's times have gone into those.
};

}  // namespace

std::unique_ptr<TextConsole> MakeEntriesConsole(const Style& style, Sink sink) {
  return std::make_unique<EntriesConsole>(style, std::move(sink));
}

}  // namespace gtest_parallel::internal
