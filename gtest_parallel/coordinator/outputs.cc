#include "gtest_parallel/coordinator/outputs.h"

#include <chrono>
#include <ostream>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/coordinator/replay.h"
#include "gtest_parallel/protocol/variables.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/report/files/json_report.h"
#include "gtest_parallel/report/page/page.h"

namespace gtest_parallel::internal {
namespace {

absl::Status From(absl::string_view source, const absl::Status& status) {
  return absl::InvalidArgumentError(
      absl::StrCat(source, ": ", status.message()));
}

// For whoever kills the run, and then reads the file. A reader of the JSON,
// lit, does better without one.
void LeaveUnfinishedXml(const std::string& path) {
  if (os::IsStream(path)) return;
  RunRecord record;
  record.started = std::chrono::system_clock::now();
  RunError& error = record.errors.emplace_back();
  error.phase = "run";
  error.message =
      "the run did not finish: it was killed or refused, or is still going";
  os::WriteAtomically(path, os::Access::kByUmask, [&](std::ostream& out) {
    WriteGtestXml(record, out);
  }).IgnoreError();
}

}  // namespace

absl::StatusOr<Outputs> Outputs::Claim(const Settings& settings,
                                       const GoogleTestFlags& flags,
                                       const os::Variables& variables) {
  Outputs outputs;
  std::vector<ReportFile> wanted = {
      {"--gtest_output", flags.output_path,
       flags.output_format == "xml" ? WriteGtestXml : WriteGtestJson},
      {"--parallel_report", settings.report, WriteJsonReport},
      {"--parallel_trace", settings.trace, WriteTrace},
      {"--parallel_html", settings.html, WriteHtml}};
  // A run that one of our tests has started leaves the folder to us.
  const std::string undeclared =
      os::ValueOf(variables, "TEST_UNDECLARED_OUTPUTS_DIR");
  if (!undeclared.empty() && os::ValueOf(variables, kRunIdVariable).empty()) {
    outputs.logs_folder_ = os::AbsolutePath(undeclared + "/gtest_parallel");
    wanted.push_back({"TEST_UNDECLARED_OUTPUTS_DIR",
                      outputs.logs_folder_ + "/report.json", WriteJsonReport});
  }
  for (ReportFile& report : wanted) {
    if (report.path.empty()) continue;
    report.path = os::AbsolutePath(report.path);
    if (!settings.replay.empty() &&
        report.path == os::AbsolutePath(SplitReplay(settings.replay).first)) {
      return absl::InvalidArgumentError(
          absl::StrCat(report.source, " would overwrite ", report.path,
                       ", which --parallel_replay reads"));
    }
    for (const ReportFile& other : outputs.reports_) {
      if (other.path == report.path) {
        return absl::InvalidArgumentError(absl::StrCat(
            other.source, " and ", report.source, " both name ", report.path));
      }
    }
    outputs.reports_.push_back(std::move(report));
  }
  // Where it finds none, Bazel writes a better one, with the log in it.
  const bool marks_xml =
      flags.output_format == "xml" &&
      (os::Exists(flags.output_path) ||
       os::AbsolutePath(os::ValueOf(variables, "XML_OUTPUT_FILE")) !=
           os::AbsolutePath(flags.output_path));
  for (const ReportFile& report : outputs.reports_) {
    if (absl::Status cleared = os::ClearForWriting(report.path); !cleared.ok())
      return From(report.source, cleared);
  }
  if (marks_xml) LeaveUnfinishedXml(flags.output_path);
  for (const char* name :
       {"GTEST_SHARD_STATUS_FILE", "TEST_SHARD_STATUS_FILE"}) {
    const std::string path = os::ValueOf(variables, name);
    if (path.empty()) continue;
    if (absl::Status touched = os::Touch(path); !touched.ok())
      return From(name, touched);
  }
  const std::string premature =
      os::ValueOf(variables, "TEST_PREMATURE_EXIT_FILE");
  if (!premature.empty())
    outputs.premature_exit_file_ = os::AbsolutePath(premature);
  return outputs;
}

void Outputs::Begin() const {
  if (!premature_exit_file_.empty())
    os::Touch(premature_exit_file_).IgnoreError();
}

void Outputs::Finish(RunRecord& record) const {
  WriteReports(reports_, record);
  if (!premature_exit_file_.empty()) os::RemoveFile(premature_exit_file_);
}

}  // namespace gtest_parallel::internal
