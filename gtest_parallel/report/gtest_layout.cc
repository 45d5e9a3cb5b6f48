#include "gtest_parallel/report/gtest_layout.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/order.h"

namespace gtest_parallel::internal {
namespace {

void Add(const CaseTotals& more, CaseTotals& totals) {
  totals.tests += more.tests;
  totals.failures += more.failures;
  totals.errors += more.errors;
  totals.skipped += more.skipped;
  totals.disabled += more.disabled;
}

void AddToPhase(const std::string& phase, CaseNote note, GtestSuite& suite) {
  auto entry =
      std::find_if(suite.phases.begin(), suite.phases.end(),
                   [&](const GtestCase& other) { return other.name == phase; });
  if (entry == suite.phases.end()) {
    entry = suite.phases.emplace(entry);
    entry->name = phase;
  }
  entry->notes.push_back(std::move(note));
}

// Says what the cases alone would hide: `shown` is what they add up to.
std::optional<CaseNote> NoteOfRun(const RunRecord& record,
                                  const CaseTotals& shown) {
  std::string text;
  if (record.status == RunStatus::kInterrupted) {
    text = absl::StrCat("the run was interrupted by ", record.interrupted_by);
  } else if (record.status == RunStatus::kBroken && shown.errors == 0) {
    text = "the run is broken";
  } else if (record.status == RunStatus::kFailed &&
             shown.errors + shown.failures == 0) {
    text = "the run failed";
  } else {
    return std::nullopt;
  }
  absl::StrAppend(&text, ": ", record.counts.selected, " selected");
  for (const Verdict verdict : kAllVerdicts) {
    if (record.counts[verdict] == 0) continue;
    absl::StrAppend(&text, ", ", record.counts[verdict], " ", Name(verdict));
  }
  return CaseNote{CaseNote::Kind::kError, std::string(Name(record.status)),
                  text, text};
}

// Of a test's iterations, the first that is blamed is shown; or else the first
// that was flaky; or else, as in stock, the last that ran.
bool Replaces(const TestResult& later, const TestResult& earlier,
              bool fail_on_flaky) {
  if (IsBlamed(earlier, fail_on_flaky)) return false;
  if (IsBlamed(later, fail_on_flaky)) return true;
  return earlier.verdict != Verdict::kFlaky &&
         later.verdict != Verdict::kCancelled;
}

}  // namespace

GtestLayout::GtestLayout(const RunRecord& record) : record_(record) {
  ChooseResults();
  const std::vector<std::optional<size_t>> places = AddSuites();
  GtestSuite outside;
  outside.name = "NonTestSuiteFailure";
  outside.googletest_minor = googletest_minor();
  for (const RunError& error : record.errors) {
    const std::optional<size_t> place =
        error.suite ? places[*error.suite] : std::nullopt;
    AddToPhase(error.phase, NoteOfError(error),
               place ? suites_[*place] : outside);
  }
  for (GtestSuite& suite : suites_) {
    Count(suite);
    Add(suite.totals, totals_);
  }
  Count(outside);
  CaseTotals shown = totals_;
  Add(outside.totals, shown);
  if (std::optional<CaseNote> note = NoteOfRun(record, shown)) {
    AddToPhase("run", *std::move(note), outside);
    Count(outside);
  }
  Add(outside.totals, totals_);
  if (!outside.phases.empty()) suites_.push_back(std::move(outside));
}

int GtestLayout::googletest_minor() const {
  const std::vector<Binary>& binaries = record_.catalog.binaries;
  return binaries.empty() ? 0 : binaries.front().googletest_minor;
}

void GtestLayout::ChooseResults() {
  shown_.resize(record_.catalog.tests.size());
  int64_t last_iteration = 0;
  for (const TestResult& result : record_.results) {
    last_iteration = std::max(last_iteration, result.iteration);
    const TestResult*& shown = shown_[result.test];
    if (shown == nullptr || Replaces(result, *shown, record_.fail_on_flaky)) {
      shown = &result;
    }
  }
  if (record_.shuffled) {
    seed_ = SeedOfIteration(
        record_.seed, record_.repeat > 0 ? record_.repeat - 1 : last_iteration);
  }
}

std::vector<std::optional<size_t>> GtestLayout::AddSuites() {
  const Catalog& catalog = record_.catalog;
  std::vector<std::optional<size_t>> places(catalog.suites.size());
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    std::vector<TestId> order = StockOrder(catalog, binary, seed_);
    // Before 1.18, stock's files shuffle only the tests within each suite.
    if (seed_ && catalog.binaries[binary].googletest_minor < 18) {
      std::stable_sort(order.begin(), order.end(), [&](TestId a, TestId b) {
        return catalog.tests[a].suite < catalog.tests[b].suite;
      });
    }
    for (const TestId id : order) {
      const Test& test = catalog.tests[id];
      if (test.selection == Selection::kExcluded) continue;
      std::optional<size_t>& place = places[test.suite];
      if (!place) {
        place = suites_.size();
        suites_.push_back(NewSuite(test.suite));
      }
      suites_[*place].tests.push_back(id);
    }
  }
  return places;
}

GtestSuite GtestLayout::NewSuite(SuiteId id) const {
  const Suite& source = record_.catalog.suites[id];
  const Binary& binary = record_.catalog.binaries[source.binary];
  GtestSuite suite;
  suite.name = record_.catalog.binaries.size() == 1
                   ? source.name
                   : absl::StrCat(binary.name, ".", source.name);
  suite.type_param = source.type_param;
  suite.googletest_minor = binary.googletest_minor;
  const auto recorded = record_.suite_properties.find(id);
  if (recorded != record_.suite_properties.end()) {
    suite.properties = recorded->second;
  }
  return suite;
}

void GtestLayout::Count(GtestSuite& suite) const {
  using State = GtestCase::State;
  CaseTotals totals;
  Duration elapsed{};
  ForEachCase(suite, [&](const GtestCase& entry) {
    const State state = entry.state();
    ++totals.tests;
    if (state == State::kFailed) ++totals.failures;
    if (state == State::kError) ++totals.errors;
    if (state == State::kSkipped) ++totals.skipped;
    // Stock counts these even where --gtest_also_run_disabled_tests ran them.
    if (entry.test != nullptr &&
        IsDisabledName(record_.catalog.suites[entry.test->suite].name,
                       entry.name)) {
      ++totals.disabled;
    }
    elapsed = Later(elapsed, entry.elapsed);
    if (entry.start) {
      suite.start = std::min(*entry.start, suite.start.value_or(kNever));
    }
  });
  suite.totals = totals;
  suite.elapsed = elapsed;
}

void GtestLayout::ForEachCase(
    const GtestSuite& suite,
    const std::function<void(const GtestCase&)>& visit) const {
  for (const TestId id : suite.tests)
    visit(CaseOfTest(record_, id, shown_[id]));
  for (const GtestCase& phase : suite.phases) visit(phase);
}

absl::Time GtestLayout::Timestamp(std::optional<Duration> start) const {
  if (!start) return absl::UnixEpoch();
  return absl::FromChrono(record_.started) + absl::FromChrono(*start);
}

}  // namespace gtest_parallel::internal
