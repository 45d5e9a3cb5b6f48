// Cuts a stream of bytes into messages. A frame is a mark, a length and that
// many bytes. The mark exposes stray bytes at once: read as a length, they
// could swallow every later message.

#ifndef GTEST_PARALLEL_PROTOCOL_FRAME_H_
#define GTEST_PARALLEL_PROTOCOL_FRAME_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// Appends a header, and returns what EndFrame needs once the payload follows
// it.
size_t BeginFrame(std::string& stream);
void EndFrame(std::string& stream, size_t begun);

class FrameReader {
 public:
  explicit FrameReader(size_t longest_payload) : longest_(longest_payload) {}

  // Where to append bytes as they arrive. It outdates earlier payloads.
  std::string& Inbox();

  // The next payload, if all of it has arrived. An error is for good.
  absl::StatusOr<std::optional<absl::string_view>> Next();

 private:
  size_t longest_;
  std::string bytes_;
  size_t consumed_ = 0;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROTOCOL_FRAME_H_
