#include "gtest_parallel/report/console/console.h"

#include <chrono>
#include <memory>
#include <set>
#include <string>

#include "gtest/gtest.h"
#include "gtest_parallel/report/console/text_console.h"
#include "gtest_parallel/testing/records_testing.h"

namespace gtest_parallel::internal {
namespace {

std::string Drawn(const std::string& live_line) {
  return "\r\x1b[J\x1b[?7l" + live_line + "\r\x1b[?7h";
}

using std::chrono::milliseconds;

constexpr Style kTerminal = {/*color=*/true, /*terminal=*/true};
constexpr Style kBrief = {false, false, /*brief=*/true};

void StartGtest(FakeRun& run, const Style& style = {}) {
  run.Start(MakeGtestConsole(style, run.Sink()));
  run.Take();
}

TEST(ChooseConsole, PicksProgressOnATerminalUnlessColorWasPassed) {
  GoogleTestFlags flags;
  Settings settings;
  const Screen screen = {true, "xterm", false};
  EXPECT_EQ(ChooseConsole(settings, flags, screen), ConsoleKind::kProgress);
  EXPECT_EQ(ChooseConsole(settings, flags, {}), ConsoleKind::kGtest);
  flags.color_was_passed = true;
  EXPECT_EQ(ChooseConsole(settings, flags, screen), ConsoleKind::kGtest);
  settings.console = ConsoleKind::kLive;
  EXPECT_EQ(ChooseConsole(settings, flags, screen), ConsoleKind::kLive);
}

TEST(ChooseConsole, PicksEntriesForATreeOffATerminal) {
  Settings settings;
  settings.entry_names = std::make_shared<std::set<std::string>>();
  EXPECT_EQ(ChooseConsole(settings, {}, {}), ConsoleKind::kEntries);
  EXPECT_EQ(ChooseConsole(settings, {}, {true, "xterm", false}),
            ConsoleKind::kProgress);
}

TEST(ChooseConsole, KeepsTheLiveLineOffPipesAndDumbTerminals) {
  EXPECT_TRUE(CanShowLiveLine({true, "vt100", false}));
  EXPECT_FALSE(CanShowLiveLine({true, "dumb", false}));
  EXPECT_FALSE(CanShowLiveLine({false, "xterm", false}));
}

TEST(ChooseStyle, HonoursNoColorUnlessColorIsDemanded) {
  GoogleTestFlags flags;
  EXPECT_TRUE(ChooseStyle(flags, {true, "xterm-256color", false}).color);
  EXPECT_FALSE(ChooseStyle(flags, {true, "xterm", true}).color);
  EXPECT_FALSE(ChooseStyle(flags, {true, "dumb", false}).color);
  EXPECT_FALSE(ChooseStyle(flags, {false, "xterm", false}).color);
  flags.color = "Yes";
  EXPECT_TRUE(ChooseStyle(flags, {false, "", true}).color);
  flags.color = "no";
  EXPECT_FALSE(ChooseStyle(flags, {true, "xterm", false}).color);
}

TEST(GtestConsole, PrintsTheStockLinesWithOneWorker) {
  FakeRun run({"A.One"});
  run.AddTest("A.DISABLED_Two").selection = Selection::kDisabled;
  run.AddTest("B.One");
  run.record.workers = 1;
  run.record.filter = "*.*";
  run.record.shard = {0, 2};
  run.record.shuffled = true;
  run.record.seed = 5;
  run.Start(MakeGtestConsole({}, run.Sink()));
  run.Pass(0);
  run.Pass(2);
  run.Finish();
  EXPECT_EQ(run.written, R"(Note: Google Test filter = *.*
Note: This is test shard 1 of 2.
Note: Randomizing tests' orders with a seed of 5 .
[==========] Running 2 tests from 2 test suites.
[----------] Global test environment set-up.
[----------] 1 test from A
[ RUN      ] A.One
[       OK ] A.One (7 ms)
[ DISABLED ] A.DISABLED_Two
[----------] 1 test from A (7 ms total)

[----------] 1 test from B
[ RUN      ] B.One
[       OK ] B.One (7 ms)
[----------] 1 test from B (7 ms total)

[----------] Global test environment tear-down
[==========] 2 tests from 2 test suites ran. (50 ms total)
[  PASSED  ] 2 tests.

  YOU HAVE 1 DISABLED TEST

PASSED: 2 selected = 2 passed
)");
}

TEST(GtestConsole, PlacesFailuresInTheOutputUnderTheirTrace) {
  FakeRun run({"A.Other"});
  run.AddTest("A.One/0").value_param = "3";
  StartGtest(run);
  run.Settle(ResultOf(
      1, Verdict::kFailed,
      {Ended(Outcome::kFailed, "before\nafter",
             {FailureAt(1, "x", {"a", "b"}, 7),
              FailureAt(2, "y", {"a", "b"}, 7), FailureAt(3, "z", {}, 999)})}));
  EXPECT_EQ(run.Take(), R"([ RUN      ] A.One/0
before
In a / b:
a.cc:1: Failure
x
a.cc:2: Failure
y
after
Outside any trace:
a.cc:3: Failure
z
[  FAILED  ] A.One/0, where GetParam() = 3 (7 ms)
    rerun: ./db_test --gtest_filter=A.One/0
)");
}

TEST(GtestConsole, PrintsOneFailedLineForARerunCrash) {
  FakeRun run({"A.One", "A.Other"});
  StartGtest(run);
  const Attempt crash = Ended(Outcome::kCrashed, "last words", {}, "crashed");
  run.reporter->AttemptFailed(ResultOf(0, Verdict::kLost, {crash}));
  run.Settle(ResultOf(0, Verdict::kCrashed, {crash, crash}));
  EXPECT_EQ(run.Take(), R"([ RUN      ] A.One
last words
crashed
[  RERUN   ] A.One: attempt 1 crashed (7 ms)
[ RUN      ] A.One
last words
crashed
[  FAILED  ] A.One (7 ms)
    rerun: ./db_test --gtest_filter=A.One
)");
}

TEST(GtestConsole, GivesOtherVerdictsTheirOwnLines) {
  FakeRun run({"A.a", "A.b", "A.c", "A.d", "A.e"});
  StartGtest(run);
  const Attempt pass = Ended(Outcome::kPassed);
  const Attempt fail = Ended(Outcome::kFailed);
  run.Settle(ResultOf(0, Verdict::kFlaky, {fail, pass}));
  run.Settle(ResultOf(1, Verdict::kXfailed, {fail}));
  run.Settle(ResultOf(2, Verdict::kXpassed, {pass}, "against its rule"));
  run.Settle(ResultOf(3, Verdict::kCancelled, {Ended(Outcome::kCancelled)}));
  run.Settle(ResultOf(4, Verdict::kCancelled));
  const std::string text = run.Take();
  EXPECT_TRUE(Has(text, "[  FLAKY   ] A.a: passed on attempt 2"));
  EXPECT_TRUE(Has(text, "[  XFAILED ] A.b"));
  EXPECT_TRUE(Has(text, "against its rule\n[  XPASSED ] A.c"));
  EXPECT_TRUE(Has(text, "[ CANCELLED] A.d"));
  EXPECT_FALSE(Has(text, "A.e"));
  EXPECT_FALSE(Has(text, "[  FAILED  ]"));
}

TEST(GtestConsole, HonoursBriefAndPrintTime) {
  FakeRun run({"A.One", "A.Two"});
  Style style = kBrief;
  style.print_time = false;
  run.Start(MakeGtestConsole(style, run.Sink()));
  run.Pass(0);
  run.Settle(ResultOf(1, Verdict::kFailed, {Ended(Outcome::kFailed)}));
  EXPECT_EQ(run.Take(), "[  FAILED  ] A.Two\n");
}

TEST(GtestConsole, SpellsOutControlsInNamesAlwaysAndInOutputOnATerminal) {
  for (const bool terminal : {false, true}) {
    FakeRun run({"A.x\ny", "A.Other"});
    StartGtest(run, {false, terminal});
    run.Settle(
        ResultOf(0, Verdict::kPassed, {Ended(Outcome::kPassed, "\x1b[2J")}));
    EXPECT_TRUE(Has(run.Take(), terminal ? "A.x\\x0ay\n\\x1b[2J\n["
                                         : "A.x\\x0ay\n\x1b[2J\n["));
  }
}

TEST(GtestConsole, NamesEachTestsBinaryWhenThereAreSeveral) {
  FakeRun run({"A.One"});
  run.AddBinary("net_test");
  run.AddTest("B.One");
  StartGtest(run);
  run.Pass(1);
  EXPECT_TRUE(Has(run.Take(), "[       OK ] B.One [net_test] (7 ms)"));
}

TEST(GtestConsole, PrintsNothingGreenInABrokenRun) {
  FakeRun run({"A.One"});
  run.Start(MakeGtestConsole(kTerminal, run.Sink()));
  run.Pass(0);
  run.Record(WorkerErrorIn("exit", "killed by SIGABRT"));
  run.Finish();
  EXPECT_TRUE(Has(run.written, "\x1b[0;31m[  ERROR   ]"));
  EXPECT_FALSE(Has(run.written, "32m"));
  EXPECT_FALSE(Has(run.written, "PASSED"));
}

TEST(GtestConsole, PrintsAFailureOutsideTestsAndSumsItUp) {
  FakeRun run({"A.One"});
  StartGtest(run);
  RunError error = WorkerErrorIn("SetUpTestSuite of A", "");
  error.kind = RunError::Kind::kFailure;
  error.part = FailureAt(4, "no database");
  run.Record(error);
  EXPECT_TRUE(Has(run.Take(), "of A, in gw1\na.cc:4: Failure\nno database\n"));
  run.Finish();
  EXPECT_TRUE(Has(run.written,
                  "of A, in gw1\n    failure at a.cc:4\n      no database\n"));
  EXPECT_FALSE(Has(run.written, "a.cc:4: Failure"));
}

TEST(GtestConsole, WritesWithoutAFlushOnlyWhenItsBufferIsFull) {
  FakeRun run({"A.One", "A.Two"});
  StartGtest(run);
  run.Pass(0);
  EXPECT_EQ(run.written, "");
  run.Settle(ResultOf(1, Verdict::kPassed,
                      {Ended(Outcome::kPassed, std::string(64 * kKiB, 'x'))}));
  EXPECT_GT(run.written.size(), 64 * kKiB);
}

TEST(ProgressConsole, RedrawsItsLineAtMostTenTimesASecond) {
  FakeRun run({"A.One", "A.Two", "A.Three"});
  run.Start(MakeProgressConsole(kTerminal, run.Sink(), [] { return 80; }));
  run.reporter->TestStarted(1, 1);
  EXPECT_EQ(run.Take(), Drawn("0/3 | A.Two"));
  run.Pass(0);
  run.reporter->TestStarted(0, 2);
  EXPECT_EQ(run.Take(milliseconds(99)), "");
  EXPECT_EQ(run.Take(milliseconds(2000)), Drawn("1/3 | A.Two (2s), A.Three"));
  run.reporter->WorkerLeftTest(1);
  EXPECT_EQ(run.Take(milliseconds(2100)), Drawn("1/3 | A.Three"));
}

TEST(ProgressConsole, CutsItsLineToTheWidthAtEachDraw) {
  FakeRun run({"A.日本語"});
  int columns = 14;
  run.Start(
      MakeProgressConsole(kTerminal, run.Sink(), [&] { return columns; }));
  run.reporter->TestStarted(0, 0);
  EXPECT_EQ(run.Take(), Drawn("0/1 | A.日本"));
  columns = 3;
  EXPECT_EQ(run.Take(milliseconds(100)), Drawn("0/"));
  columns = 0;
  EXPECT_EQ(run.Take(milliseconds(200)), Drawn(""));
}

TEST(ProgressConsole, ErasesItsLineBeforeAFailureAndTheSummary) {
  FakeRun run({"A.One"});
  run.Start(MakeProgressConsole({}, run.Sink(), [] { return 80; }));
  run.Take();
  run.Settle(ResultOf(0, Verdict::kFailed, {Ended(Outcome::kFailed, "why")}));
  const std::string text = run.Take(milliseconds(100));
  EXPECT_TRUE(Has(text, "\r\x1b[J[ RUN      ] A.One\nwhy\n[  FAILED  ]"));
  EXPECT_TRUE(Has(text, "1/1, 1 failed\r"));
  run.Finish();
  EXPECT_TRUE(Has(run.written, "\r\x1b[J[==========]"));
}

TEST(ProgressConsole, IsSilentOnPassesWithoutALiveLine) {
  FakeRun run({"A.One"});
  run.Start(MakeProgressConsole({}, run.Sink(), nullptr));
  run.reporter->TestStarted(0, 0);
  run.Settle(ResultOf(0, Verdict::kPassed, {Ended(Outcome::kPassed, "chat")}));
  run.reporter->Warned("careful");
  EXPECT_EQ(run.Take(), "[ WARNING  ] careful\n");
}

TEST(LiveConsole, KeepsWorkersLinesApartAndRepeatsNoOutput) {
  FakeRun run({"A.One", "A.Two"});
  run.Start(MakeLiveConsole({}, run.Sink()));
  run.Take();
  run.reporter->TestStarted(0, 0);
  run.reporter->OutputArrived(0, "hel");
  run.reporter->OutputArrived(1, "other\n");
  run.reporter->OutputArrived(0, "lo\ntail");
  run.Settle(ResultOf(
      0, Verdict::kFailed,
      {Ended(Outcome::kFailed, "hello\ntail", {FailureAt(1, "x", {}, 6)})}));
  EXPECT_EQ(run.Take(), R"([gw0] [ RUN      ] A.One
[gw1] other
[gw0] hello
[gw0] tail
[gw0] a.cc:1: Failure
[gw0] x
[gw0] [  FAILED  ] A.One (7 ms)
[gw0]     rerun: ./db_test --gtest_filter=A.One
)");
}

TEST(LiveConsole, BreaksAnEndlessLineAndLosesNoneOfIt) {
  FakeRun run({"A.One"});
  run.Start(MakeLiveConsole({}, run.Sink()));
  run.Take();
  const std::string full(16 * kKiB, 'x');
  run.reporter->OutputArrived(0, full + "rest");
  EXPECT_EQ(run.Take(), "[gw0] " + full + "\n");
  run.Finish();
  EXPECT_TRUE(absl::StartsWith(run.written, "[gw0] rest\n"));
}

TEST(InProcessConsole, WritesAtOnceAndLeavesFailuresToTheTest) {
  FakeRun run({"A.One", "A.Two"});
  run.Start(MakeInProcessConsole({}, run.Sink()));
  run.reporter->TestStarted(0, 0);
  EXPECT_TRUE(absl::EndsWith(run.written, "from A\n[ RUN      ] A.One\n"));
  run.written.clear();
  run.Settle(ResultOf(0, Verdict::kFailed,
                      {Ended(Outcome::kFailed, "", {FailureAt(1, "x")})}));
  EXPECT_EQ(
      run.written,
      "[  FAILED  ] A.One (7 ms)\n    rerun: ./db_test --gtest_filter=A.One\n");
}

}  // namespace

}  // namespace gtest_parallel::internal
