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
  out.StartLine(Color::kYellow, absl::StrCat("Note: ", PrintableLine(note)));
  out.Add('\n');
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

Banners::Banners(Printer& out, const RunRecord& record, bool by_suite)
    : out_(out),
      record_(record),
      by_suite_(by_suite && record.unlisted == 0 && !out.style().brief),
      selected_(record.catalog.SelectedCount()) {}

void Banners::StartIteration(int64_t iteration, int seed) {
  if (out_.style().brief) return;
  if (record_.repeat != 1) {
    out_.Add(absl::StrCat("\nRepeating all tests (iteration ", iteration + 1,
                          ") . . .\n\n"));
  }
  PrintNotes(out_, record_, seed);
  out_.Add(
      "[==========] Running ",
      record_.unlisted == 0
          ? TestsFromSuites(record_.catalog, selected_)
          : absl::StrCat("the tests of ",
                         record_.catalog.binaries.size() + record_.unlisted,
                         " programs"),
      ".\n");
  if (by_suite_ && (iteration == 0 || record_.shuffled)) {
    places_.resize(record_.catalog.tests.size());
    size_t place = 0;
    for (const TestId test :
         StockOrder(record_.catalog, 0,
                    record_.shuffled ? std::optional(seed) : std::nullopt)) {
      places_[test] = place++;
    }
  }
  if (iteration > 0 || (selected_ == 0 && record_.unlisted == 0)) return;
  out_.Add(kRule, "Global test environment set-up.\n");
  set_up_ = true;
  if (!by_suite_) PrintDisabledFrom(0);
}

void Banners::AddBinary(BinaryId binary) {
  selected_ = record_.counts.selected;
  const auto [first, end] = record_.catalog.TestsOf(binary);
  if (first < end && !out_.style().brief)
    PrintDisabledFrom(record_.catalog.tests[first].suite);
}

void Banners::PrintDisabledFrom(SuiteId first) {
  for (SuiteId id = first; id < record_.catalog.suites.size(); ++id) {
    const Suite& suite = record_.catalog.suites[id];
    if (SelectedIn(suite) == 0) continue;
    for (const TestId test : DisabledIn(suite)) PrintDisabled(test);
  }
}

void Banners::EnterTest(TestId test) {
  if (!by_suite_) return;
  if (const SuiteId suite = record_.catalog.tests[test].suite;
      suite_ != suite) {
    CloseSuite();
    OpenSuite(suite);
  }
  if (!disabled_.empty()) PrintDisabledBefore(places_[test]);
}

void Banners::LeaveTest(const TestResult& result) {
  if (suite_ == record_.catalog.tests[result.test].suite &&
      HasResultLine(result)) {
    for (const Attempt& attempt : result.attempts) {
      suite_elapsed_ += attempt.elapsed;
    }
    if (++suite_settled_ == suite_selected_) CloseSuite();
  }
  // The line goes before what the Environments print as they are torn down.
  if (++settled_ == selected_ && record_.repeat == 1 && record_.unlisted == 0)
    Finish();
}

void Banners::Finish() {
  CloseSuite();
  if (set_up_) out_.Add(kRule, "Global test environment tear-down\n");
  set_up_ = false;
}

void Banners::OpenSuite(SuiteId suite) {
  const Suite& opened = record_.catalog.suites[suite];
  suite_ = suite;
  suite_selected_ = SelectedIn(opened);
  suite_settled_ = 0;
  suite_elapsed_ = {};
  disabled_ = DisabledIn(opened);
  std::sort(disabled_.begin(), disabled_.end(),
            [this](TestId a, TestId b) { return places_[a] > places_[b]; });
  out_.Add(kRule, Plural(suite_selected_, "test"), " from ");
  out_.AddName(opened.name);
  if (opened.type_param) {
    out_.Add(", where TypeParam = ");
    out_.AddName(*opened.type_param);
  }
  out_.Add('\n');
}

void Banners::CloseSuite() {
  if (!suite_) return;
  const Suite& closed = record_.catalog.suites[*suite_];
  suite_.reset();
  PrintDisabledBefore(places_.size());
  if (!out_.style().print_time) return;
  out_.Add(kRule, Plural(suite_settled_, "test"), " from ");
  out_.AddName(closed.name);
  out_.Add(" (");
  out_.AddNumber(suite_elapsed_ / std::chrono::milliseconds(1));
  out_.Add(" ms total)\n\n");
}

uint32_t Banners::SelectedIn(const Suite& suite) const {
  const auto first = record_.catalog.tests.begin() + suite.first;
  return static_cast<uint32_t>(std::count_if(
      first, first + suite.size,
      [](const Test& test) { return test.selection == Selection::kSelected; }));
}

std::vector<TestId> Banners::DisabledIn(const Suite& suite) const {
  std::vector<TestId> tests;
  for (TestId test = suite.first; test < suite.first + suite.size; ++test) {
    if (record_.catalog.tests[test].selection == Selection::kDisabled) {
      tests.push_back(test);
    }
  }
  return tests;
}

void Banners::PrintDisabledBefore(size_t place) {
  while (!disabled_.empty() && places_[disabled_.back()] < place) {
    PrintDisabled(disabled_.back());
    disabled_.pop_back();
  }
}

void Banners::PrintDisabled(TestId test) {
  out_.StartLine(Color::kYellow, "[ DISABLED ] ");
  PrintName(out_, record_.catalog, test);
  out_.Add('\n');
}

}  // namespace gtest_parallel::internal
