#ifndef GTEST_PARALLEL_REPORT_QUOTED_H_
#define GTEST_PARALLEL_REPORT_QUOTED_H_

#include <string>

#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// Any bytes as a JSON string. It holds no '<', so it cannot end or comment out
// a page's <script> element.
std::string Quoted(absl::string_view bytes);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_QUOTED_H_
