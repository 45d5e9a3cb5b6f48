#ifndef GTEST_PARALLEL_BRIDGE_TRACE_H_
#define GTEST_PARALLEL_BRIDGE_TRACE_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// The SCOPED_TRACE messages around a failure, outermost first. A listener gets
// them only as text at the end of the failure's message.
std::vector<std::string> TraceOf(absl::string_view message);

// A failure or a skip as GoogleTest reports it, cut to our limits.
Part MakePart(bool is_skip, absl::string_view file, int line,
              absl::string_view message);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_BRIDGE_TRACE_H_
