#include "gtest_parallel/discovery/ctest/advice.h"

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace gtest_parallel::internal {
namespace {

using std::chrono::milliseconds;
using testing::HasSubstr;
using testing::Not;

// Entries of one binary, of 100 ms each, that have run one at a time.
RunRecord RunOfEntries(int count, std::optional<Duration> in_tests,
                       const EntryProperties& properties = {}) {
  RunRecord record;
  record.catalog.binaries.emplace_back();
  record.catalog.AddSuite("S", std::nullopt);
  for (int index = 0; index < count; ++index) {
    Entry entry;
    entry.name = std::to_string(index);
    entry.properties = std::make_shared<EntryProperties>(properties);
    record.catalog.AddTest(entry.name, "", 0).entry =
        std::make_shared<Entry>(entry);
    record.entry_times.push_back({static_cast<TestId>(index), milliseconds(100),
                                  in_tests,
                                  in_tests.value_or(milliseconds(100))});
    record.elapsed += milliseconds(100);
  }
  return record;
}

TEST(Advice, NamesBothWaysWithTheirTimes) {
  EXPECT_EQ(AdviceOn(RunOfEntries(100, milliseconds(8)), {4, false, {true}}),
            "Hint: this run took 10.0 s. It would take about 2.5 s with -j, "
            "which runs entries at the same time, and about 0.3 s with -j "
            "--parallel_isolation=worker, which has GoogleTest's tests share "
            "processes.");
}

TEST(Advice, LeavesOutSharingThatSavesLittleOrCannotBeHad) {
  for (const std::string& line :
       {AdviceOn(RunOfEntries(100, milliseconds(90)), {4, false, {true}}),
        AdviceOn(RunOfEntries(100, milliseconds(8)), {4, false, {false}}),
        AdviceOn(RunOfEntries(100, std::nullopt), {4, false, {true}})}) {
    EXPECT_THAT(line, HasSubstr("with -j,"));
    EXPECT_THAT(line, Not(HasSubstr("isolation")));
  }
}

TEST(Advice, IsNotGivenForAShortRunOrWhereJobsCannotHelp) {
  EXPECT_EQ(AdviceOn(RunOfEntries(50, milliseconds(1)), {4, false, {true}}),
            "");
  EXPECT_EQ(AdviceOn(RunOfEntries(100, std::nullopt), {1, false, {}}), "");
  EntryProperties serial;
  serial.run_serial = true;
  EntryProperties locked;
  locked.resource_lock = {"db"};
  EntryProperties wide;
  wide.processors = 4;
  for (const EntryProperties& properties : {serial, locked, wide})
    EXPECT_EQ(
        AdviceOn(RunOfEntries(100, std::nullopt, properties), {4, false, {}}),
        "");
}

}  // namespace
}  // namespace gtest_parallel::internal
