#include "gtest_parallel/programs/ctest_files.h"

#include <ostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "gtest_parallel/discovery/ctest/lists.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/report/ctest/logs.h"

namespace gtest_parallel::internal {
namespace {

// As under CTest, CTestCustom.cmake beats the flag.
void ChooseSize(const std::string& custom, std::optional<int> flag,
                size_t& size) {
  if (flag) size = static_cast<size_t>(*flag);
  if (size_t own = 0; absl::SimpleAtoi(custom, &own)) size = own;
}

Dashboard DashboardOf(const TreeRequest& request) {
  const BuildTree& tree = request.tree;
  const CustomSettings& custom = tree.custom();
  const CtestOptions& options = request.options;
  Dashboard dashboard;
  dashboard.tree = tree.ctest().tree;
  dashboard.source_folder = tree.Setting("SourceDirectory");
  dashboard.site = tree.Setting("Site");
  dashboard.build_name = tree.Setting("BuildName");
  dashboard.group = options.group;
  dashboard.version = tree.version();
  dashboard.started = absl::Now();
  ChooseSize(custom.passed_output_bytes, options.passed_output_bytes,
             dashboard.passed_bytes);
  ChooseSize(custom.failed_output_bytes, options.failed_output_bytes,
             dashboard.failed_bytes);
  dashboard.truncation =
      custom.truncation.empty() ? options.truncation : custom.truncation;
  return dashboard;
}

absl::Status Replace(const std::string& path, const std::string& text) {
  return os::WriteAtomically(path, os::Access::kByUmask,
                             [&](std::ostream& out) { out << text; });
}

}  // namespace

absl::StatusOr<CtestFiles> CtestFiles::Open(const TreeRequest& request) {
  CtestFiles files;
  files.tree_ = request.tree.ctest().tree;
  if (request.options.is_dashboard) {
    const absl::Status opened =
        OpenDashboard(/*keeps_tag_of_another_day=*/!request.tree.IsCtest3(),
                      files.dashboard_.emplace(DashboardOf(request)));
    if (!opened.ok()) return opened;
  }
  if (!request.options.resumes) os::RemoveFile(CheckpointOf(files.tree_));
  Replace(files.LogPath("Test"), LogStart(absl::Now())).IgnoreError();
  return files;
}

std::string CtestFiles::LogPath(const char* kind) const {
  return absl::StrCat(LogFolderOf(tree_), "Last", kind,
                      dashboard_ ? "_" + dashboard_->tag : "", ".log");
}

void CtestFiles::Add(CtestResult& result, size_t entries_in_tree,
                     bool is_done) {
  os::Append(LogPath("Test"), LogPart(result, entries_in_tree)).IgnoreError();
  if (is_done)
    os::Append(CheckpointOf(tree_), absl::StrCat(result.number, "\n"))
        .IgnoreError();
  if (dashboard_) {
    Truncate(*dashboard_, result);
  } else {
    std::string().swap(result.output);
  }
}

absl::Status CtestFiles::Finish(
    const std::vector<const CtestResult*>& results) const {
  const absl::Time now = absl::Now();
  os::Append(LogPath("Test"), LogEnd(now)).IgnoreError();
  os::RemoveFile(CheckpointOf(tree_));
  // As under CTest, a list stays until a later run has something to put in it.
  for (const bool of_failed : {false, true}) {
    if (const std::string names = NumberedNames(results, of_failed);
        !names.empty())
      Replace(LogPath(of_failed ? "TestsFailed" : "TestsDisabled"), names)
          .IgnoreError();
  }
  if (!dashboard_) return absl::OkStatus();
  return os::WriteAtomically(
      dashboard_->XmlPath(), os::Access::kByUmask,
      [&](std::ostream& out) { WriteTestXml(*dashboard_, results, now, out); });
}

}  // namespace gtest_parallel::internal
