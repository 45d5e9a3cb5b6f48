// Some builds of GoogleTest take --gtest_stream_result_to and send nothing, as
// 1.12 does on macOS. This makes the same events of their printer's lines.

#ifndef GTEST_PARALLEL_DRIVERS_STOCK_PRINTED_STREAM_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_PRINTED_STREAM_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/drivers/stock/stream.h"

namespace gtest_parallel::internal {

class PrintedStream {
 public:
  // It begins where the printer names `filter`. What comes before that line may
  // be the output of another binary, which main has run.
  explicit PrintedStream(const std::string& filter)
      : opening_("Note: Google Test filter = " + filter) {}

  // The events in the next bytes of output.
  std::vector<StreamEvent> Read(absl::string_view bytes);

 private:
  void TakeLine(const std::string& line);
  StreamEvent& Add(StreamEvent::Kind kind);

  const std::string opening_;
  bool is_running_ = false;
  std::string line_;  // As far as it has come.
  std::string suite_;
  std::string test_;                 // The full name of the one that runs.
  std::optional<StreamEvent> part_;  // Its message ends at the next event.
  std::vector<StreamEvent> events_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STOCK_PRINTED_STREAM_H_
