#ifndef GTEST_PARALLEL_REPORT_CONSOLE_RESULT_STREAM_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_RESULT_STREAM_H_

#include <functional>
#include <memory>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/reporter.h"

namespace gtest_parallel::internal {

// Speaks the protocol of --gtest_stream_result_to, as if one process ran the
// tests in the order in which they settle. `send` gets whole lines.
std::unique_ptr<Reporter> MakeResultStream(
    std::function<void(absl::string_view)> send);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_RESULT_STREAM_H_
