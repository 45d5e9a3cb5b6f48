#include "gtest_parallel/coordinator/outputs.h"

#include <chrono>
#include <utility>

#include "gtest_parallel/config/values.h"
#include "gtest_parallel/coordinator/replay.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/protocol/variables.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/report/files/json_report.h"
#include "gtest_parallel/report/page/page.h"

namespace gtest_parallel::internal {
namespace {

bool SameFile(const std::string& a, const std::string& b) {
  const std::optional<std::string> identity = os::FileIdentity(a);
  return os::AbsolutePath(a) == os::AbsolutePath(b) ||
         (identity && !os::IsStream(a) && identity == os::FileIdentity(b));
}

// For whoever kills the run, and then reads the file. A reader of the JSON,
// lit, does better without one.
void LeaveUnfinishedXml(const std::string& path,
                        void (*write)(const RunRecord&, std::ostream&)) {
  if (path.empty() || os::IsStream(path)) return;
  RunRecord record;
  record.started = std::chrono::system_clock::now();
  RunError& error = record.errors.emplace_back();
  error.phase = "run";
  error.message =
      "the run did not finish: it was killed or refused, or is still going";
  os::WriteAtomically(path, os::Access::kByUmask, [&](std::ostream& out) {
    write(record, out);
  }).IgnoreError();
}

}  // namespace

void AddReportError(const absl::Status& cause, RunRecord& record) {
  RunError& error = record.errors.emplace_back();
  error.phase = "report";
  error.message = std::string(cause.message());
  record.status = Judge(record);
}

absl::Status Outputs::ClaimReports(const Settings& settings,
                                   const Pairs& gtests, const Pairs& inputs) {
  std::vector<ReportFile> wanted;
  for (const auto& [format, path] : gtests)
    wanted.push_back({"--gtest_output", path,
                      format == "xml" ? WriteGtestXml : WriteGtestJson});
  wanted.push_back({"--output-junit", settings.junit, WriteCtestJunit});
  wanted.push_back({"--parallel_report", settings.report, WriteJsonReport});
  wanted.push_back({"--parallel_trace", settings.trace, WriteTrace});
  wanted.push_back({"--parallel_html", settings.html, WriteHtml});
  if (!logs_folder_.empty())
    wanted.push_back({"TEST_UNDECLARED_OUTPUTS_DIR",
                      logs_folder_ + "/report.json", WriteJsonReport});
  for (ReportFile& report : wanted) {
    if (report.path.empty()) continue;
    report.path = os::AbsolutePath(report.path);
    for (const auto& [reader, path] : inputs) {
      if (SameFile(report.path, path))
        return BadInput(report.source,
                        report.path + " is also an input, which " + reader +
                            " reads; write it elsewhere");
    }
    for (const ReportFile& other : reports_) {
      if (SameFile(report.path, other.path))
        return absl::InvalidArgumentError(other.source + " and " +
                                          report.source + " both name " +
                                          report.path);
    }
    reports_.push_back(std::move(report));
  }
  // Nothing is removed until every report is known to be no input.
  for (const ReportFile& report : reports_) {
    if (absl::Status cleared = os::ClearForWriting(report.path); !cleared.ok())
      return BadInput(report.source, cleared.message());
  }
  return absl::OkStatus();
}

absl::StatusOr<Outputs> Outputs::Claim(const Settings& settings,
                                       const GoogleTestFlags& flags,
                                       const os::Variables& variables) {
  Outputs outputs;
  // A run that one of our tests has started leaves the folder to us.
  const std::string undeclared =
      os::ValueOf(variables, "TEST_UNDECLARED_OUTPUTS_DIR");
  if (!undeclared.empty() && os::ValueOf(variables, kRunIdVariable).empty())
    outputs.logs_folder_ = os::AbsolutePath(undeclared + "/gtest_parallel");
  // Where it finds none, Bazel writes a better one, with the log in it.
  const bool marks_xml =
      flags.output_format == "xml" &&
      (os::Exists(flags.output_path) ||
       os::AbsolutePath(os::ValueOf(variables, "XML_OUTPUT_FILE")) !=
           os::AbsolutePath(flags.output_path));
  Pairs inputs;
  if (!settings.replay.empty())
    inputs = {{"--parallel_replay", SplitReplay(settings.replay).first}};
  const absl::Status claimed = outputs.ClaimReports(
      settings, {{flags.output_format, flags.output_path}}, inputs);
  if (!claimed.ok()) return claimed;
  if (marks_xml) LeaveUnfinishedXml(flags.output_path, WriteGtestXml);
  LeaveUnfinishedXml(settings.junit, WriteCtestJunit);
  for (const char* name :
       {"GTEST_SHARD_STATUS_FILE", "TEST_SHARD_STATUS_FILE"}) {
    const std::string path = os::ValueOf(variables, name);
    if (path.empty()) continue;
    if (absl::Status touched = os::Touch(path); !touched.ok())
      return BadInput(name, touched.message());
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
  std::vector<ReportFile> left = reports_;
  for (auto report = left.begin(); report != left.end();) {
    const absl::Status written = os::WriteAtomically(
        report->path, os::Access::kByUmask,
        [&](std::ostream& out) { report->write(record, out); });
    if (written.ok()) {
      ++report;
      continue;
    }
    AddReportError(BadInput(report->source, written.message()), record);
    // Those that are written call the run sound. If they cannot be written
    // again, they must be gone.
    for (auto stale = left.begin(); stale <= report; ++stale)
      os::ClearForWriting(stale->path).IgnoreError();
    left.erase(report);
    report = left.begin();
  }
  if (!premature_exit_file_.empty()) os::RemoveFile(premature_exit_file_);
}

}  // namespace gtest_parallel::internal
