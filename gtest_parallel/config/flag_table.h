// The one list of our flags, behind parsing, the variables and the help. A new
// flag is a field of Settings, a row of the list, and its use.

#ifndef GTEST_PARALLEL_CONFIG_FLAG_TABLE_H_
#define GTEST_PARALLEL_CONFIG_FLAG_TABLE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// A setting as the user gave it.
struct Given {
  std::string name;  // "--parallel_jobs" or "GTEST_PARALLEL_JOBS".
  std::string value;

  // "--parallel_jobs=4".
  std::string Words() const;
};

struct Flag {
  absl::string_view heading;  // Of the part of the help that it opens, if any.
  absl::string_view name;     // Without "--parallel_".
  absl::string_view value;    // "N", "[=COMMAND]"; empty for a switch.
  absl::string_view help;
  // An error says where the mistake is, and what.
  absl::Status (*apply)(const Given& given, Settings& settings);

  bool MayBeBare() const { return value.empty() || value.front() == '['; }
};

const std::vector<Flag>& AllFlags();

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_FLAG_TABLE_H_
