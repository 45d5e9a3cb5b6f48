#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/program.h"
#include "gtest_parallel/report/merge/merge.h"

namespace gtest_parallel::internal {
namespace {

constexpr const char* kBazelsReport = "gtest_parallel/report.json";

bool LooksLikeReport(const std::string& path) {
  absl::StatusOr<os::Descriptor> file = os::OpenToRead(path);
  return !file.ok() || absl::EndsWith(path, kBazelsReport) ||
         BeginsAsReport(os::LogFile(*std::move(file)).Read(0, kKiB));
}

void AddFromZip(const std::string& path, std::vector<ShardReport>& reports) {
  // An archive holds its names as they are.
  if (const absl::StatusOr<std::string> bytes =
          os::ReadFile(path, kMaxReportBytes);
      bytes.ok() && !absl::StrContains(*bytes, kBazelsReport))
    return;
  const std::optional<std::string> unzip = os::FindInPath("unzip");
  const std::optional<std::string> text =
      unzip ? os::OutputOf(os::CommandOf({*unzip, "-p", os::AbsolutePath(path),
                                          kBazelsReport}),
                           std::chrono::minutes(5))
            : std::nullopt;
  absl::StatusOr<RunRecord> report =
      text ? ParseJsonReport(*text)
           : absl::NotFoundError(unzip ? "unzip cannot open it"
                                       : "install unzip, or give Bazel "
                                         "--nozip_undeclared_test_outputs");
  if (!report.ok()) {
    report = absl::InvalidArgumentError(
        absl::StrCat("cannot read the report in ", PrintableLine(path), ": ",
                     report.status().message()));
  }
  reports.push_back({path, std::move(report)});
}

}  // namespace

std::vector<ShardReport> ReadReports(const std::vector<std::string>& paths) {
  std::vector<ShardReport> reports;
  for (const std::string& path : paths) {
    if (!os::IsFolder(path)) {
      reports.push_back({path, ReadJsonReport(path)});
      continue;
    }
    const size_t before = reports.size();
    std::vector<std::string> files = os::FilesUnder(path, "", {});
    std::sort(files.begin(), files.end());
    for (const std::string& file : files) {
      if (os::BaseName(file) == "outputs.zip") {
        AddFromZip(file, reports);
      } else if (absl::EndsWithIgnoreCase(file, ".json") &&
                 !os::IsFolder(file) && LooksLikeReport(file)) {
        reports.push_back({file, ReadJsonReport(file)});
      }
    }
    if (reports.size() == before)
      reports.push_back({path, absl::NotFoundError(PrintableLine(path) +
                                                   " holds no report")});
  }
  return reports;
}

}  // namespace gtest_parallel::internal
