// gtest_parallel_merge: joins the JSON reports of shards into one run.

#include <algorithm>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/model/version.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/report/console/console.h"
#include "gtest_parallel/report/console/github.h"
#include "gtest_parallel/report/console/summary.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/report/merge/folders.h"
#include "gtest_parallel/report/merge/merge.h"
#include "gtest_parallel/report/page/page.h"

namespace gtest_parallel::internal {
namespace {

constexpr absl::string_view kHelp =
    R"(Usage: gtest_parallel_merge [FLAG]... REPORT|FOLDER...

Joins the --parallel_report files of shards, and of different binaries, checks
that each run is whole, and prints the summary. A folder stands for the reports
in and below it, such as those in bazel-testlogs.

  --parallel_report=FILE    write the joined JSON report
  --gtest_output=xml:FILE   write it in GoogleTest's XML format
  --gtest_output=json:FILE  write it in GoogleTest's JSON format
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

struct Arguments {
  std::string answer;  // To --help or --version.
  std::vector<std::string> inputs;
  std::vector<ReportFile> outputs;
  Settings settings;
};

absl::Status BadArgument(absl::string_view argument, absl::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrCat(ShellWord(argument), ": ", cause));
}

// Our own report needs more than the record, and gets its writer later.
absl::StatusOr<ReportFile> ParseOutputFlag(absl::string_view flag) {
  absl::string_view path = flag;
  ReportFile output;
  if (absl::ConsumePrefix(&path, "--gtest_output=xml:")) {
    output.write = WriteGtestXml;
  } else if (absl::ConsumePrefix(&path, "--gtest_output=json:")) {
    output.write = WriteGtestJson;
  } else if (absl::ConsumePrefix(&path, "--parallel_html=")) {
    output.write = WriteHtml;
  } else if (absl::ConsumePrefix(&path, "--parallel_trace=")) {
    output.write = WriteTrace;
  } else if (!absl::ConsumePrefix(&path, "--parallel_report=")) {
    return BadArgument(flag, "no such flag");
  }
  if (path.empty()) return BadArgument(flag, "the file's name is missing");
  output.path = std::string(path);
  return output;
}

absl::StatusOr<Arguments> ParseArguments(std::vector<std::string> words) {
  Arguments arguments;
  std::vector<std::string> settings;
  bool flags_ended = false;
  for (std::string& word : words) {
    if (flags_ended || !absl::StartsWith(word, "-")) {
      arguments.inputs.push_back(std::move(word));
    } else if (word == "--") {
      flags_ended = true;
    } else if (word == "--help" || word == "-h") {
      arguments.answer = std::string(kHelp);
      return arguments;
    } else if (word == "--version") {
      arguments.answer = absl::StrCat("gtest_parallel_merge ", kVersion, "\n");
      return arguments;
    } else if (const std::string name = word.substr(0, word.find('='));
               name == "--parallel_history" || name == "--parallel_slowest" ||
               name == "--parallel_ci") {
      settings.push_back(std::move(word));
    } else {
      absl::StatusOr<ReportFile> output = ParseOutputFlag(word);
      if (!output.ok()) return output.status();
      arguments.outputs.push_back(*std::move(output));
    }
  }
  if (arguments.inputs.empty()) {
    return absl::InvalidArgumentError("no report was given");
  }
  // No variable counts: those that are set for the shards name their files.
  absl::StatusOr<Settings> parsed = ParseSettings(settings, {});
  if (!parsed.ok()) return parsed.status();
  arguments.settings = *std::move(parsed);
  if (arguments.settings.history.empty()) arguments.settings.history = "off";
  return arguments;
}

bool SameFile(const std::string& a, const std::string& b) {
  const std::optional<std::string> identity = os::FileIdentity(a);
  return os::AbsolutePath(a) == os::AbsolutePath(b) ||
         (identity && identity == os::FileIdentity(b));
}

// Nothing is removed until every output is known to be no input.
absl::Status ClearOutputs(const Arguments& arguments) {
  std::vector<std::string> used = arguments.inputs;
  if (const std::string& path = arguments.settings.history; path != "off") {
    used.push_back(path);
    // Its damage is no loss, but another file must not be taken for it.
    if (const History history = History::Load({}, arguments.settings, {});
        !history.CanBeSaved())
      return absl::InvalidArgumentError(history.notes().front());
  }
  for (const ReportFile& output : arguments.outputs) {
    if (std::any_of(used.begin(), used.end(), [&](const std::string& path) {
          return SameFile(output.path, path);
        })) {
      return BadArgument(output.path,
                         "this output is also an input or another output; "
                         "write it elsewhere");
    }
    used.push_back(output.path);
  }
  absl::Status status;
  for (const ReportFile& output : arguments.outputs) {
    status.Update(os::ClearForWriting(output.path));
  }
  return status;
}

int Refuse(const absl::Status& status) {
  os::WriteStderr(absl::StrCat("gtest_parallel_merge: ", status.message(),
                               "\nSee gtest_parallel_merge --help.\n"));
  return kExitBadInput;
}

int Merge(std::vector<std::string> words) {
  os::OpenClosedStandardStreams();
  absl::StatusOr<Arguments> arguments = ParseArguments(std::move(words));
  if (!arguments.ok()) return Refuse(arguments.status());
  if (!arguments->answer.empty()) {
    os::WriteStdout(arguments->answer);
    return kExitPassed;
  }
  if (const absl::Status status = ClearOutputs(*arguments); !status.ok()) {
    return Refuse(status);
  }
  StatedReport merged = MergeShards(ReadReports(arguments->inputs));
  RunRecord& record = merged.record;
  record.settings = arguments->settings;
  if (const absl::Status saved =
          History::Load(record.catalog.binaries, record.settings, {})
              .Save(record);
      !saved.ok()) {
    RunError& error = record.errors.emplace_back();
    error.phase = "report";
    error.message = absl::StrCat("--parallel_history: ", saved.message());
    record.status = Judge(record);
  }
  for (ReportFile& output : arguments->outputs) {
    if (!output.write)
      output.write = [&](const RunRecord& /*record*/, std::ostream& out) {
        WriteStatedReport(merged, out);
      };
  }
  WriteReports(arguments->outputs, record);
  if (const absl::Status added = AddJobSummary(record); !added.ok())
    os::WriteStderr(
        absl::StrCat("gtest_parallel_merge: ", added.message(), "\n"));
  os::WriteStdout(Annotations(record));
  os::WriteStdout(
      AsLogText(FormatSummary(record, ChooseStyle({}, ThisScreen())),
                record.settings.ci == CiKind::kGithub));
  return ExitCode(record.status);
}

}  // namespace
}  // namespace gtest_parallel::internal

int main(int argc, char** argv) {
  return gtest_parallel::internal::Merge(
      std::vector<std::string>(argv + std::min(argc, 1), argv + argc));
}
