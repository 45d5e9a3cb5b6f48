// The test step of one of CTest's dashboards: Testing/TAG, and Test.xml in the
// folder that it names.

#ifndef GTEST_PARALLEL_REPORT_CTEST_DASHBOARD_H_
#define GTEST_PARALLEL_REPORT_CTEST_DASHBOARD_H_

#include <cstddef>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/report/ctest/result.h"

namespace gtest_parallel::internal {

struct Dashboard {
  std::string tree;
  std::string source_folder;  // May be empty, as may the next three.
  std::string site;
  std::string build_name;
  std::string group;
  std::string version;  // CTest's.
  std::string tag;      // "20270102-0614".
  absl::Time started;
  // How much of an entry's output is kept. 0 is all.
  size_t passed_bytes = kKiB;
  size_t failed_bytes = 300 * kKiB;
  std::string truncation;  // The part that goes: "head", "middle", or the tail.

  std::string XmlPath() const { return tree + "/Testing/" + tag + "/Test.xml"; }
};

// Takes the tag of the tree's dashboard, or starts one. The Test.xml that is
// there goes, so that it cannot pass for this run's.
absl::Status OpenDashboard(bool keeps_tag_of_another_day, Dashboard& dashboard);

// Cuts the output down to what Test.xml keeps.
void Truncate(const Dashboard& dashboard, CtestResult& result);

void WriteTestXml(const Dashboard& dashboard,
                  const std::vector<const CtestResult*>& results,
                  absl::Time now, std::ostream& out);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CTEST_DASHBOARD_H_
