#include "gtest_parallel/discovery/ctest/advice.h"

#include <algorithm>
#include <chrono>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace gtest_parallel::internal {
namespace {

constexpr Duration kWorthAdvice = std::chrono::seconds(5);

// How long the entries take at the least: no less than their work over the
// workers, than any chain of dependencies, or than all that hold one lock.
Duration TimeOfEntries(const RunRecord& record, int workers,
                       const std::vector<bool>& shares) {
  Duration serial{};
  Duration work{};
  Duration longest{};
  std::map<absl::string_view, Duration> ends;
  std::map<absl::string_view, Duration> locks;
  std::map<BinaryId, int> starts;
  for (const EntryTime& time : record.entry_times) {
    const Entry& entry = *record.catalog.tests[time.entry].entry;
    const EntryProperties& has = *entry.properties;
    const BinaryId binary = record.catalog.SuiteOf(time.entry).binary;
    Duration own = time.whole;
    Duration length = time.whole;
    if (!shares.empty() && shares[binary] && time.in_tests) {
      // Each worker starts the program once.
      const Duration start_up =
          std::max(time.whole - *time.in_tests, Duration());
      const int wanted = record.catalog.IsWholeEntry(time.entry) ? workers : 1;
      const int more = std::min(wanted, workers - starts[binary]);
      starts[binary] += more;
      own = *time.in_tests + more * start_up;
      length = time.longest_test + start_up;
    }
    if (has.run_serial) {
      serial += own;
      continue;
    }
    work += own * std::clamp(has.processors, 1, workers);
    // They are in the order in which they ended, so each after its
    // dependencies.
    Duration begin{};
    for (const std::string& name : has.depends)
      begin = std::max(begin, ends[name]);
    longest = std::max(longest, ends[entry.name] = begin + length);
    for (const std::string& lock : has.resource_lock)
      longest = std::max(longest, locks[lock] += own);
  }
  return serial + std::max(work / workers, longest);
}

std::string Seconds(Duration time) {
  return absl::StrFormat("%.1f s", ToSeconds(time));
}

}  // namespace

std::string AdviceOn(const RunRecord& record,
                     const Alternatives& alternatives) {
  if (record.elapsed <= kWorthAdvice || record.repeat != 1 ||
      record.counts[Verdict::kCancelled] > 0)
    return "";
  const int workers =
      alternatives.has_jobs ? record.workers : alternatives.cpus;
  const Duration rest = std::max(
      record.elapsed -
          TimeOfEntries(record, alternatives.has_jobs ? workers : 1, {}),
      Duration());
  const Duration with_jobs = rest + TimeOfEntries(record, workers, {});
  const Duration shared =
      rest + TimeOfEntries(record, workers, alternatives.could_share);
  const auto saves = [](Duration time, Duration against) {
    return time <= against - against / 3;
  };

  const bool jobs_save =
      !alternatives.has_jobs && saves(with_jobs, record.elapsed);
  std::string ways;
  if (jobs_save)
    absl::StrAppend(&ways, "about ", Seconds(with_jobs),
                    " with -j, which runs entries at the same time");
  if (saves(shared, jobs_save ? with_jobs : record.elapsed)) {
    absl::StrAppend(&ways, jobs_save ? ", and " : "", "about ", Seconds(shared),
                    " with ", alternatives.has_jobs ? "" : "-j ",
                    "--parallel_isolation=worker, which has GoogleTest's tests "
                    "share processes");
  }
  return ways.empty()
             ? ""
             : absl::StrCat("Hint: this run took ", Seconds(record.elapsed),
                            ". It would take ", ways, ".");
}

}  // namespace gtest_parallel::internal
