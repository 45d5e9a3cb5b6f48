#include "gtest_parallel/coordinator/fates.h"

#include <algorithm>
#include <optional>

namespace gtest_parallel::internal {

Fates::Fates(const RunRecord& record) : record_(record) {
  for (const TestResult& result : record.results) {
    if (result.verdict == Verdict::kFlaky ||
        (result.verdict == Verdict::kXfailed && result.is_set_aside))
      excused_.insert(result.test);
  }
}

Fate Fates::OfNoTest(BinaryId binary) const {
  Fate fate;
  fate.went_wrong = std::any_of(
      record_.errors.begin(), record_.errors.end(), [&](const RunError& error) {
        return error.binary == record_.catalog.binaries[binary].name;
      });
  return fate;
}

void Fates::Add(TestId test, Fate& fate) const {
  const LastResult& last = record_.last_results[test];
  const std::optional<Verdict> verdict = last.verdict;
  fate.tests.push_back(test);
  if (verdict) ++fate.verdicts;
  fate.is_whole &=
      verdict ? !last.exit_is_unchecked
              : record_.catalog.tests[test].selection != Selection::kSelected;
  fate.went_wrong |=
      verdict && (FailsRun(*verdict, true) || excused_.count(test) > 0);
  fate.has_failed |=
      verdict == Verdict::kFailed || verdict == Verdict::kCrashed;
}

Fate Fates::Of(TestId test) const {
  Fate fate = OfNoTest(record_.catalog.SuiteOf(test).binary);
  Add(test, fate);
  return fate;
}

std::map<const Entry*, Fate> Fates::OfWholes(BinaryId binary,
                                             bool is_of_entries) const {
  const Fate usual = OfNoTest(binary);
  std::map<const Entry*, Fate> fates;
  if (!is_of_entries) fates[nullptr] = usual;
  for (auto [test, end] = record_.catalog.TestsOf(binary); test < end; ++test) {
    const Entry* const entry = record_.catalog.tests[test].entry.get();
    if (!is_of_entries || entry != nullptr)
      Add(test, fates.try_emplace(entry, usual).first->second);
  }
  return fates;
}

}  // namespace gtest_parallel::internal
