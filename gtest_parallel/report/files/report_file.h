#ifndef GTEST_PARALLEL_REPORT_FILES_REPORT_FILE_H_
#define GTEST_PARALLEL_REPORT_FILES_REPORT_FILE_H_

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {

struct ReportFile {
  std::string source;  // What asked for it, if that needs saying.
  std::string path;
  std::function<void(const RunRecord&, std::ostream&)> write;
};

// One that cannot be written breaks the run, and the others say so.
inline void WriteReports(std::vector<ReportFile> left, RunRecord& record) {
  for (auto report = left.begin(); report != left.end();) {
    const absl::Status written = os::WriteAtomically(
        report->path, os::Access::kByUmask,
        [&](std::ostream& out) { report->write(record, out); });
    if (written.ok()) {
      ++report;
      continue;
    }
    RunError& error = record.errors.emplace_back();
    error.phase = "report";
    error.message = absl::StrCat(
        report->source, report->source.empty() ? "" : ": ", written.message());
    record.status = Judge(record);
    // Those that are written call the run sound. If they cannot be written
    // again, they must be gone.
    for (auto stale = left.begin(); stale <= report; ++stale)
      os::ClearForWriting(stale->path).IgnoreError();
    left.erase(report);
    report = left.begin();
  }
}

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_FILES_REPORT_FILE_H_
