#include "gtest_parallel/report/console/banners.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/order.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/console/attempt_text.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

constexpr absl::string_view kRule = "[----------] ";

void PrintNote(Printer& out, absl::string_view note) {
  out.AddLine(Color::kYellow, absl::StrCat("Note: ", PrintableLine(note)), "");
}

}  // namespace

void PrintNotes(Printer& out, const RunRecord& record, int seed) {
  if (record.filter != "*") {
    PrintNote(out, absl::StrCat("Google Test filter = ", record.filter));
  }
  if (record.shard.total > 1) {
    PrintNote(out, absl::StrCat("This is test shard ", record.shard.index + 1,
                                " of ", record.shard.total, "."));
  }
  if (record.shuffled) {
    PrintNote(out, absl::StrCat("Randomizing tests' orders with a seed of ",
                                seed, " ."));
  }
}

void BannerConsole::ShowIteration(int64_t iteration, int seed) {
  if (iteration == 0) {
    by_suite_ = ShowsTestsInOrder() && record().KnowsAllTests();
    selected_ = catalog().SelectedCount();
  }
  if (record().repeat != 1)
    out().Add("\nRepeating all tests (iteration ", iteration + 1,
              ") . . .\n\n");
  PrintNotes(out(), record(), seed);
  out().Add(
      "[==========] Running ",
      record().KnowsAllTests()
          ? TestsFromSuites(catalog(), selected_)
          : "the tests of " + Plural(catalog().binaries.size(), "program"),
      ".\n");
  if (by_suite_ && (iteration == 0 || record().shuffled)) {
    places_.resize(catalog().tests.size());
    size_t place = 0;
    for (const TestId test :
         StockOrder(catalog(), 0,
                    record().shuffled ? std::optional(seed) : std::nullopt)) {
      places_[test] = place++;
    }
  }
  if (iteration > 0 || (selected_ == 0 && record().KnowsAllTests())) return;
  out().Add(kRule, "Global test environment set-up.\n");
  set_up_ = true;
  if (!by_suite_) PrintDisabledFrom(0);
}

void BannerConsole::BinaryAdded(BinaryId binary) {
  selected_ = record().counts.selected;
  const auto [first, end] = catalog().TestsOf(binary);
  if (first < end && !out().style().brief)
    PrintDisabledFrom(catalog().tests[first].suite);
}

void BannerConsole::PrintDisabledFrom(SuiteId first) {
  for (SuiteId id = first; id < catalog().suites.size(); ++id) {
    if (TestsIn(id, Selection::kSelected).empty()) continue;
    for (const TestId test : TestsIn(id, Selection::kDisabled))
      PrintDisabled(test);
  }
}

void BannerConsole::EnterTest(TestId test) {
  if (!by_suite_) return;
  if (const SuiteId suite = catalog().tests[test].suite; suite_ != suite) {
    CloseSuite();
    OpenSuite(suite);
  }
  if (!disabled_.empty()) PrintDisabledBefore(places_[test]);
}

void BannerConsole::LeaveTest(const TestResult& result) {
  if (suite_ == catalog().tests[result.test].suite && HasResultLine(result)) {
    for (const Attempt& attempt : result.attempts) {
      suite_elapsed_ += attempt.elapsed;
    }
    if (++suite_settled_ == suite_selected_) CloseSuite();
  }
  // The line goes before what the Environments print as they are torn down.
  if (++settled_ == selected_ && record().repeat == 1 &&
      record().KnowsAllTests())
    TearDown();
}

void BannerConsole::RunFinished(const RunRecord& record) {
  TearDown();
  TextConsole::RunFinished(record);
}

void BannerConsole::TearDown() {
  CloseSuite();
  if (set_up_) out().Add(kRule, "Global test environment tear-down\n");
  set_up_ = false;
}

void BannerConsole::OpenSuite(SuiteId id) {
  const Suite& suite = catalog().suites[id];
  suite_ = id;
  suite_selected_ = TestsIn(id, Selection::kSelected).size();
  suite_settled_ = 0;
  suite_elapsed_ = {};
  disabled_ = TestsIn(id, Selection::kDisabled);
  std::sort(disabled_.begin(), disabled_.end(),
            [this](TestId a, TestId b) { return places_[a] > places_[b]; });
  out().AddLine(absl::StrCat(
      kRule, Plural(suite_selected_, "test"), " from ", suite.name,
      suite.type_param ? ", where TypeParam = " + *suite.type_param : ""));
}

void BannerConsole::CloseSuite() {
  if (!suite_) return;
  const Suite& suite = catalog().suites[*suite_];
  suite_.reset();
  PrintDisabledBefore(places_.size());
  if (!out().style().print_time) return;
  out().Add(kRule, Plural(suite_settled_, "test"), " from ");
  out().AddName(suite.name);
  out().Add(" (", suite_elapsed_ / std::chrono::milliseconds(1),
            " ms total)\n\n");
}

std::vector<TestId> BannerConsole::TestsIn(SuiteId id,
                                           Selection selection) const {
  const Suite& suite = catalog().suites[id];
  std::vector<TestId> tests;
  for (TestId test = suite.first; test < suite.first + suite.size; ++test) {
    if (catalog().tests[test].selection == selection) tests.push_back(test);
  }
  return tests;
}

void BannerConsole::PrintDisabledBefore(size_t place) {
  while (!disabled_.empty() && places_[disabled_.back()] < place) {
    PrintDisabled(disabled_.back());
    disabled_.pop_back();
  }
}

void BannerConsole::PrintDisabled(TestId test) {
  out().StartLine(Color::kYellow, "[ DISABLED ] ");
  PrintName(out(), catalog(), test);
  out().Add('\n');
}

}  // namespace gtest_parallel::internal
