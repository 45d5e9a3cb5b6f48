#include "gtest_parallel/config/flags.h"

#include <chrono>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "gtest_parallel/config/flagfile.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/testing/catalogs_testing.h"

namespace gtest_parallel::internal {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

Settings Parsed(Strings arguments, const os::Variables& variables = {}) {
  const absl::StatusOr<Settings> settings = ParseSettings(arguments, variables);
  EXPECT_TRUE(settings.ok()) << settings.status();
  return settings.value_or(Settings());
}

absl::Status StatusOf(Strings arguments, const os::Variables& variables = {}) {
  return ParseSettings(arguments, variables).status();
}

TEST(FlagsTest, TakesOnlyOurFlagsAndStopsAtTwoDashes) {
  const Strings given = {"a",  "--parallel_jobs=2", "--parallelism=3",
                         "-v", "--parallel",        "--parallel_explain",
                         "--", "--parallel_jobs=x"};
  const Strings others = {"a",  "--parallelism=3",  "-v", "--parallel",
                          "--", "--parallel_jobs=x"};
  Strings parsed = given;
  EXPECT_EQ(ParseSettings(parsed, {}).value_or(Settings()).jobs, 2);
  EXPECT_EQ(parsed, others);
  Strings removed = given;
  RemoveParallelFlags(removed);
  EXPECT_EQ(removed, others);
}

TEST(FlagsTest, ReadsLimits) {
  const Settings settings =
      Parsed({"--parallel_timeout=1.5", "--parallel_setup_timeout=None",
              "--parallel_run_timeout=1m30S", "--parallel_timeout_scale=2.5",
              "--parallel_reruns=3", "--parallel_rerun_delay=200ms",
              "--parallel_max_restarts=unlimited", "--parallel_max_output=2k"});
  EXPECT_EQ(settings.timeout.value, milliseconds(1500));
  EXPECT_EQ(settings.timeout.source, "--parallel_timeout=1.5");
  EXPECT_EQ(settings.setup_timeout, kNever);
  EXPECT_EQ(settings.run_timeout, seconds(90));
  EXPECT_EQ(settings.timeout_scale.value, 2.5);
  EXPECT_EQ(settings.reruns.value, 3);
  EXPECT_EQ(settings.rerun_delay, milliseconds(200));
  EXPECT_EQ(settings.max_restarts, kUnlimited);
  EXPECT_EQ(settings.max_output, 2048U);
  EXPECT_EQ(Parsed({"--parallel_max_output=5GiB"}).max_output, 5ULL << 30U);
}

TEST(FlagsTest, ReadsKeywordsAndText) {
  const Settings settings = Parsed(
      {"--parallel_isolation=Suite", "--parallel_launch=fork",
       "--parallel_console=LIVE", "--parallel_report=./r.json",
       "--parallel_trace=t", "--parallel_html=h", "--parallel_history=OFF",
       "--parallel_rerun_on=a=b+", "--parallel_replay=r:A.B"});
  EXPECT_EQ(settings.isolation.value, Isolation::kSuite);
  EXPECT_EQ(settings.launch, Launch::kFork);
  EXPECT_EQ(settings.console, ConsoleKind::kLive);
  EXPECT_EQ((Strings{settings.report, settings.trace, settings.html,
                     settings.history, settings.rerun_on, settings.replay}),
            (Strings{"./r.json", "t", "h", "off", "a=b+", "r:A.B"}));
}

TEST(FlagsTest, ReadsSwitches) {
  EXPECT_EQ(Parsed({}).in_process, std::nullopt);
  EXPECT_EQ(Parsed({"--parallel_in_process=false"}).in_process, false);
  EXPECT_TRUE(Parsed({"--parallel_fail_on_flaky"}).fail_on_flaky);
  EXPECT_TRUE(Parsed({"--parallel_only_failed=1"}).only_failed);
  EXPECT_TRUE(Parsed({"--parallel_explain=TRUE"}).explain);
  EXPECT_TRUE(Parsed({"--parallel_diagnose"}).diagnose);
  EXPECT_TRUE(Parsed({"--parallel_assume_gtest"}).assume_gtest);
}

TEST(FlagsTest, AFlagHidesItsVariable) {
  const Settings settings = Parsed(
      {"--parallel_jobs=1", "--parallel_jobs=3", "--parallel_serial=B.*"},
      {{"GTEST_PARALLEL_JOBS", "many"},
       {"GTEST_PARALLEL_SERIAL", "A.*"},
       {"GTEST_PARALLEL_TIMEOUT", "60s"},
       {"GTEST_PARALLEL_RERUNS", ""},
       {"GTEST_PARALLEL_WORKER", "gw0"}});
  EXPECT_EQ(settings.jobs, 3);
  EXPECT_EQ(settings.timeout.source, "GTEST_PARALLEL_TIMEOUT=60s");
  EXPECT_EQ(settings.reruns.source, "");
  ASSERT_EQ(settings.rules.size(), 1U);
  EXPECT_EQ(settings.rules[0].tests, "B.*");
}

TEST(FlagsTest, RefusesBadValuesByName) {
  for (const std::string flag : {"jobs=0",
                                 "jobs=4097",
                                 "jobs=2.5",
                                 "jobs=99999999999",
                                 "jobs",
                                 "jobs=",
                                 "timeout=0",
                                 "timeout=-1s",
                                 "timeout=nan",
                                 "timeout=inf",
                                 "timeout=1e30",
                                 "timeout=1e-30",
                                 "timeout=1,5s",
                                 "timeout_scale=0",
                                 "timeout_scale=nan",
                                 "timeout_scale=1e999",
                                 "reruns=-1",
                                 "reruns=2147483647",
                                 "rerun_delay=none",
                                 "rerun_on=(",
                                 "max_output=0",
                                 "max_output=1T",
                                 "max_output=9999999999G",
                                 "max_output=K",
                                 "max_restarts=-1",
                                 "console=tty",
                                 "explain=maybe",
                                 "explain=",
                                 "replay=r.json",
                                 "replay=r.json:",
                                 "serial=re:[",
                                 "rule=A.*",
                                 "rules=/no/such/file",
                                 "report"}) {
    EXPECT_TRUE(
        FailsWith(StatusOf({"--parallel_" + flag}),
                  "--parallel_" + flag.substr(0, flag.find('=')) + ": "))
        << flag;
  }
  EXPECT_EQ(StatusOf({}, {{"GTEST_PARALLEL_JOBS", "x\n"}}).message(),
            "GTEST_PARALLEL_JOBS: \"x\\x0a\" is not a whole number from 1 to "
            "4096");
}

TEST(FlagsTest, SuggestsTheNearestFlag) {
  for (const char* typed :
       {"--parallel_job=2", "--parallel-jobs=2", "-parallel_jobs=2",
        "--PARALLEL_JOBS", "--gtest_parallel_jobs=2"}) {
    EXPECT_TRUE(FailsWith(StatusOf({typed}), "did you mean --parallel_jobs?"));
  }
  EXPECT_TRUE(FailsWith(StatusOf({"--parallel_qqqqqqq"}), "--help"));
}

TEST(FlagsTest, RefusesTwoOutputsInOneFile) {
  EXPECT_TRUE(FailsWith(
      StatusOf({"--parallel_html=x/../a"}, {{"GTEST_PARALLEL_HISTORY", "./a"}}),
      "GTEST_PARALLEL_HISTORY=./a and --parallel_html=x/../a name the same"));
  EXPECT_TRUE(StatusOf({"--parallel_report=a", "--parallel_trace=a",
                        "--parallel_report=b"})
                  .ok());
  const Scratch scratch;
  const std::string rules = scratch.Write("rules", "A.* serial");
  EXPECT_TRUE(FailsWith(
      StatusOf({"--parallel_rules=" + rules, "--parallel_report=" + rules}),
      "name the same file"));
}

TEST(FlagsTest, PutsRulesFilesBeforeRulesOfTheCommandLine) {
  const Scratch scratch;
  const Settings settings =
      Parsed({"--parallel_rule=C.* xfail", "--parallel_serial=D a.*",
              "--parallel_rules=" + scratch.Write("a", "A.* serial"),
              "--parallel_rule=E.* xfail",
              "--parallel_rules=" + scratch.Write("b", "B.* serial")});
  Strings patterns;
  for (const Rule& rule : settings.rules) patterns.push_back(rule.tests);
  ASSERT_EQ(patterns, (Strings{"A.*", "B.*", "C.*", "D a.*", "E.*"}));
  EXPECT_EQ(settings.rules[3].keys.at(0).first, "serial");
}

TEST(FlagsTest, HelpListsEverySettingWithinEightyColumns) {
  const std::string help = FlagHelp("");
  for (const std::string& variable : SettingVariables()) {
    const std::string flag =
        "\n  --" + absl::AsciiStrToLower(variable.substr(sizeof "GTEST"));
    EXPECT_TRUE(absl::StrContains(help, flag + "=") ||
                absl::StrContains(help, flag + "[=") ||
                absl::StrContains(help, flag + "\n"))
        << variable;
  }
  for (const absl::string_view line : absl::StrSplit(help, '\n'))
    EXPECT_LT(line.size(), 80U) << line;
}

TEST(FlagFileTest, IsReplacedByItsLinesInPlace) {
  const Scratch scratch;
  const std::string flag =
      "--gtest_flagfile=" +
      scratch.Write("flags",
                    "\xEF\xBB\xBF--gtest_filter=A.*\r\n\r\n# why\r\n"
                    "--parallel_rule='A.* serial'\r\n"
                    " --parallel_rule='a b' lock='c' ");
  Strings arguments = {"x", flag, "y", "--", flag};
  ASSERT_TRUE(ExpandFlagFiles(arguments).ok());
  EXPECT_EQ(arguments,
            (Strings{"x", "--gtest_filter=A.*", "--parallel_rule=A.* serial",
                     "--parallel_rule='a b' lock='c'", "y", "--", flag}));
}

TEST(FlagFileTest, RefusesWhatIsNotOneFlagALine) {
  const Scratch scratch;
  for (const auto& [text, error] :
       {std::pair{"\n--mine", "flags:2: \"--mine\" is not a --gtest_"},
        std::pair{"--gtest_flagfile=b", "flags:1: a flag file cannot name"},
        std::pair{"--gtest_filter=A --gtest_brief",
                  "flags:1: the line holds"}}) {
    Strings arguments = {"--gtest_flagfile=" + scratch.Write("flags", text)};
    EXPECT_TRUE(FailsWith(ExpandFlagFiles(arguments), error));
  }
  Strings missing = {"--gtest_flagfile=" + scratch.Path("absent")};
  EXPECT_TRUE(FailsWith(ExpandFlagFiles(missing), "absent: No such file"));
}

}  // namespace

}  // namespace gtest_parallel::internal
