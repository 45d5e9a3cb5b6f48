#include "gtest_parallel/history/history.h"

#include <chrono>
#include <filesystem>
#include <utility>

#include "gtest/gtest.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/testing/catalogs_testing.h"

namespace gtest_parallel::internal {
namespace {

namespace fs = std::filesystem;
using std::chrono::microseconds;
using std::chrono::milliseconds;
using Durations = std::vector<std::optional<Duration>>;
using LastResults = std::vector<LastResult>;

constexpr LastResult kNotRun = {};
constexpr LastResult kQuick = {Verdict::kPassed, microseconds(10)};
constexpr LastResult kSlow = {Verdict::kPassed, milliseconds(100)};
constexpr LastResult kFailed = {Verdict::kFailed, microseconds(50)};

class HistoryTest : public ::testing::Test {
 protected:
  HistoryTest() { settings.history = scratch.Path("history"); }

  History Load() const {
    return History::Load(catalog.binaries, settings, variables);
  }
  Hints Hinted() const { return Load().HintsFor(catalog); }
  std::string Text() const {
    return os::ReadFile(settings.history, kMiB).value_or("");
  }

  void Save(const History& history, LastResults last_results) const {
    RunRecord record;
    record.catalog = catalog;
    record.last_results = std::move(last_results);
    record.suite_overheads = overheads;
    const absl::Status status = history.Save(record);
    EXPECT_TRUE(status.ok()) << status;
  }
  void Finish(LastResults last_results) const {
    Save(Load(), std::move(last_results));
  }

  Scratch scratch;
  Catalog catalog = CatalogOf({"Db.A", "Db.B", "Db.C"});
  Settings settings;
  os::Variables variables;
  Durations overheads;
};

TEST_F(HistoryTest, AMissingFileIsNoHistoryAndNoNote) {
  EXPECT_FALSE(Load().Knows(0));
  EXPECT_TRUE(Load().notes().empty());
  EXPECT_TRUE(Hinted().durations.empty());
}

TEST_F(HistoryTest, ListsSlowAndFailedTestsAndAveragesTheRest) {
  overheads = {milliseconds(200)};
  Finish({kSlow, kFailed, kQuick});
  const Hints hints = Hinted();
  EXPECT_EQ(hints.durations,
            (Durations{kSlow.elapsed, kFailed.elapsed, kQuick.elapsed}));
  EXPECT_EQ(hints.failed, (std::vector<bool>{false, true, false}));
  EXPECT_EQ(hints.suite_overheads, overheads);
  EXPECT_FALSE(absl::StrContains(Text(), "\"C\""));
  EXPECT_EQ(fs::status(settings.history).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(HistoryTest, WritesOnlyWhenSomethingChangedMaterially) {
  Finish({kSlow, kQuick, kQuick});
  const std::string first = Text();
  Finish({{Verdict::kPassed, milliseconds(110)},
          {Verdict::kPassed, milliseconds(2)},
          kQuick});
  EXPECT_EQ(Text(), first);
  Finish({kQuick, kQuick, kQuick});
  EXPECT_EQ(Hinted().durations[0], kQuick.elapsed);
}

TEST_F(HistoryTest, ATestThatDidNotStartKeepsWhatItHad) {
  Finish({kFailed, kFailed, kFailed});
  Finish({kQuick, {Verdict::kCancelled, std::nullopt}, kNotRun});
  EXPECT_EQ(Hinted().failed, (std::vector<bool>{false, true, true}));
}

TEST_F(HistoryTest, ALostOrCutOffTestFailsAndKeepsItsDuration) {
  Finish({kSlow, kSlow, kSlow});
  Finish({{Verdict::kLost, std::nullopt},
          {Verdict::kCancelled, milliseconds(1)},
          {Verdict::kCancelled, std::nullopt}});
  EXPECT_EQ(Hinted().failed, (std::vector<bool>{true, true, false}));
  EXPECT_EQ(Hinted().durations, Durations(3, kSlow.elapsed));
}

TEST_F(HistoryTest, OverlappingRunsLoseNothing) {
  const History first = Load();
  const History second = Load();
  Save(first, {kFailed, kNotRun, kNotRun});
  Save(second, {kNotRun, kNotRun, kFailed});
  EXPECT_EQ(Hinted().failed, (std::vector<bool>{true, false, true}));
}

TEST_F(HistoryTest, DropsTestsThatAreGoneUnlessTheListingIsPartial) {
  Finish({kFailed, kQuick, kQuick});
  catalog = CatalogOf({"Db.B"}, kStock);
  Finish({kSlow});
  EXPECT_TRUE(absl::StrContains(Text(), "\"A\""));
  catalog = CatalogOf({"Db.B"});
  Finish({kSlow});
  EXPECT_FALSE(absl::StrContains(Text(), "\"A\""));
}

TEST_F(HistoryTest, ANamedFileKeepsOtherBinaries) {
  Finish({kFailed, kQuick, kQuick});
  catalog = {};
  AddBinary(catalog, "other_test", {"Db.A"});
  EXPECT_FALSE(Load().Knows(0));
  Finish({kQuick});
  AddBinary(catalog, "db_test", {"Db.A"});
  EXPECT_TRUE(Load().Knows(0));
  EXPECT_EQ(Hinted().failed, (std::vector<bool>{false, true}));
}

TEST_F(HistoryTest, TellsApartNamesThatAreNotUtf8) {
  catalog = CatalogOf({"S\xff.\xff", "S\xff.\xfe", "S\xff.\"\n"});
  Finish({kFailed, kQuick, kFailed});
  EXPECT_EQ(Hinted().failed, (std::vector<bool>{true, false, true}));
}

TEST_F(HistoryTest, ReplacesItsOwnDamagedFile) {
  Finish({kSlow, kSlow, kSlow});
  const std::string sound = Text();
  for (const std::string& text :
       {sound.substr(0, 5), sound.substr(0, 60), sound + "\xff junk",
        std::string(100, '\0'),
        std::string(R"({"format":"gtest_parallel history","version":1,
                        "binaries":{"db_test":{"Db":{"tests":[]}}}})")}) {
    scratch.Write("history", text);
    EXPECT_FALSE(Load().Knows(0));
    EXPECT_EQ(Load().notes().size(), 1U);
    Finish({kSlow, kSlow, kSlow});
    EXPECT_EQ(Text(), sound);
  }
}

TEST_F(HistoryTest, NeverReplacesANewerFileOrSomethingElse) {
  for (const char* text :
       {R"({"format":"gtest_parallel history","version":2,"binaries":7})",
        R"({"version":1})", "[]", "my notes\n", "\177ELF\1\2"}) {
    scratch.Write("history", text);
    EXPECT_EQ(Load().notes().size(), 1U);
    Finish({kSlow, kSlow, kSlow});
    EXPECT_EQ(Text(), text);
  }
}

TEST_F(HistoryTest, KeepsAFileAPathInTheUsersCache) {
  settings.history = "";
  variables = {{"HOME", scratch.Path("home")}, {"XDG_CACHE_HOME", "relative"}};
  Finish({kSlow, kSlow, kSlow});
  const fs::directory_iterator file(scratch.Path("home/.cache/gtest_parallel"));
  EXPECT_TRUE(absl::StartsWith(file->path().filename().string(), "db_test-"));

  // Here even a file without our mark is ours.
  std::ofstream(file->path()) << "garbage";
  EXPECT_EQ(Load().notes().size(), 1U);
  Finish({kSlow, kSlow, kSlow});

  catalog.binaries[0].name = "build/db_test";
  catalog.binaries[0].path = "/build/x/../db_test";
  EXPECT_TRUE(Load().Knows(0));
  catalog.binaries[0].path = "/elsewhere/db_test";
  EXPECT_FALSE(Load().Knows(0));
}

TEST_F(HistoryTest, IsOffUnderBazelAndOnRequest) {
  variables = {{"XDG_CACHE_HOME", scratch.Path("cache")}};
  settings.history = "off";
  Finish({kSlow, kSlow, kSlow});
  settings.history = "";
  variables.insert({{"TEST_SRCDIR", "/runfiles"}, {"TEST_TARGET", "//:t"}});
  Finish({kSlow, kSlow, kSlow});
  EXPECT_FALSE(fs::exists(scratch.Path("cache")));
  variables.erase("TEST_TARGET");
  Finish({kSlow, kSlow, kSlow});
  EXPECT_TRUE(fs::exists(scratch.Path("cache/gtest_parallel")));
}

}  // namespace

}  // namespace gtest_parallel::internal
