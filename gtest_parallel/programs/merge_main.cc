// gtest_parallel_merge: joins the JSON reports of shards into one run.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/coordinator/outputs.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/model/version.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/report/console/console.h"
#include "gtest_parallel/report/console/github.h"
#include "gtest_parallel/report/console/summary.h"
#include "gtest_parallel/report/merge/merge.h"

namespace gtest_parallel::internal {
namespace {

// Of our flags, a merge takes those that are listed here.
constexpr absl::string_view kHelp =
    R"(Usage: gtest_parallel_merge [FLAG]... REPORT|FOLDER...

Joins the --parallel_report files of shards, and of different binaries, checks
that each run is whole, and prints the summary. A folder stands for the reports
in and below it, such as those in bazel-testlogs.

  --parallel_report=FILE    write the joined JSON report
  --gtest_output=xml:FILE   write it in GoogleTest's XML format
  --gtest_output=json:FILE  write it in GoogleTest's JSON format
  --output-junit FILE       write it as CTest would, with a case for each entry
  --parallel_html=FILE      write it as a page
  --parallel_trace=FILE     write its timeline
  --parallel_history=FILE   add its times to FILE, for --parallel_balance
  --parallel_slowest=N      list the N slowest tests and suites
  --parallel_ci=KIND        auto, github or none: annotations and a job summary
  --help                    print this text
  --version                 print the version

Exit status: 0 passed, 1 failed, 2 bad usage, 3 broken (as when a shard is
missing, duplicated, unreadable, interrupted or of another build).
)";

int Refuse(const absl::Status& status) {
  os::WriteStderr(absl::StrCat("gtest_parallel_merge: ", status.message(),
                               "\nSee gtest_parallel_merge --help.\n"));
  return kExitBadInput;
}

int Merge(const std::vector<std::string>& paths, Settings settings,
          const Outputs::Pairs& gtest_outputs) {
  Outputs::Pairs inputs;
  for (const std::string& path : paths) inputs.emplace_back("the merge", path);
  if (settings.history.empty()) settings.history = "off";
  if (settings.history != "off") {
    inputs.emplace_back("--parallel_history", settings.history);
    // Its damage is no loss, but another file must not be taken for it.
    if (const History history = History::Load({}, settings, {});
        !history.CanBeSaved())
      return Refuse(absl::InvalidArgumentError(history.notes().front()));
  }
  Outputs outputs;
  const absl::Status claimed =
      outputs.ClaimReports(settings, gtest_outputs, inputs);
  if (!claimed.ok()) return Refuse(claimed);

  RunRecord record = MergeShards(ReadReports(paths));
  record.settings = settings;
  const absl::Status saved =
      History::Load(record.catalog.binaries, settings, {}).Save(record);
  if (!saved.ok())
    AddReportError(BadInput("--parallel_history", saved.message()), record);
  outputs.Finish(record);
  if (const absl::Status added = AddJobSummary(record); !added.ok())
    os::WriteStderr(
        absl::StrCat("gtest_parallel_merge: ", added.message(), "\n"));
  os::WriteStdout(Annotations(record));
  os::WriteStdout(
      AsLogText(FormatSummary(record, ChooseStyle({}, ThisScreen())),
                record.settings.ci == CiKind::kGithub));
  return ExitCode(record.status);
}

int Main(const std::vector<std::string>& words) {
  os::OpenClosedStandardStreams();
  std::vector<std::string> paths;
  std::vector<std::string> flags;
  Outputs::Pairs gtest_outputs;
  bool flags_ended = false;
  std::string junit;
  for (auto next = words.begin(); next != words.end();) {
    const std::string& word = *next++;
    const std::string name = word.substr(0, word.find('='));
    const std::pair<std::string, std::string> output = absl::StrSplit(
        absl::StripPrefix(word, "--gtest_output="), absl::MaxSplits(':', 1));
    if (flags_ended || !absl::StartsWith(word, "-")) {
      paths.push_back(word);
    } else if (word == "--") {
      flags_ended = true;
    } else if (word == "--help" || word == "-h") {
      os::WriteStdout(kHelp);
      return kExitPassed;
    } else if (word == "--version") {
      os::WriteStdout(absl::StrCat("gtest_parallel_merge ", kVersion, "\n"));
      return kExitPassed;
    } else if (name == "--output-junit") {
      junit = word != name          ? word.substr(name.size() + 1)
              : next != words.end() ? *next++
                                    : "";
      if (junit.empty())
        return Refuse(BadInput(name, "the file's name is missing"));
    } else if (output.first == "xml" || output.first == "json") {
      if (output.second.empty())
        return Refuse(BadInput(word, "the file's name is missing"));
      gtest_outputs.push_back(output);
    } else if (IsKnownParallelFlag(name) &&
               absl::StrContains(kHelp, "  " + name + "=")) {
      flags.push_back(word);
    } else {
      return Refuse(BadInput(ShellWord(word), "no such flag"));
    }
  }
  if (paths.empty())
    return Refuse(absl::InvalidArgumentError("no report was given"));
  // No variable counts: those that are set for the shards name their files.
  absl::StatusOr<Settings> settings = ParseSettings(flags, {});
  if (!settings.ok()) return Refuse(settings.status());
  settings->junit = junit;
  return Merge(paths, *settings, gtest_outputs);
}

}  // namespace
}  // namespace gtest_parallel::internal

int main(int argc, char** argv) {
  return gtest_parallel::internal::Main(
      std::vector<std::string>(argv + std::min(argc, 1), argv + argc));
}
