#include "gtest_parallel/protocol/frame.h"

#include <cstdint>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {
namespace {

constexpr absl::string_view kMark = "\xC7gp\xF1";
constexpr size_t kHeaderBytes = kMark.size() + sizeof(uint32_t);

}  // namespace

size_t BeginFrame(std::string& stream) {
  stream.append(kMark.data(), kMark.size()).append(sizeof(uint32_t), '\0');
  return stream.size();
}

void EndFrame(std::string& stream, size_t begun) {
  const auto length = static_cast<uint32_t>(stream.size() - begun);
  std::memcpy(&stream[begun - sizeof length], &length, sizeof length);
}

std::string& FrameReader::Inbox() {
  bytes_.erase(0, std::exchange(consumed_, 0));
  return bytes_;
}

absl::StatusOr<std::optional<absl::string_view>> FrameReader::Next() {
  const absl::string_view rest = absl::string_view(bytes_).substr(consumed_);
  if (rest.substr(0, kMark.size()) != kMark.substr(0, rest.size()))
    return absl::DataLossError("bytes that are not a message");
  if (rest.size() < kHeaderBytes) return std::nullopt;
  uint32_t length = 0;
  std::memcpy(&length, &rest[kMark.size()], sizeof length);
  if (length > longest_) {
    return absl::DataLossError(absl::StrCat(
        "a message of ", length, " bytes, past the limit of ", longest_));
  }
  if (rest.size() - kHeaderBytes < length) return std::nullopt;
  consumed_ += kHeaderBytes + length;
  return rest.substr(kHeaderBytes, length);
}

}  // namespace gtest_parallel::internal
