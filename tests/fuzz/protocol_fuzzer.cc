// The input is taken as a stream of frames, as one message, and as a role.

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/strings/match.h"
#include "gtest_parallel/protocol/frame.h"
#include "gtest_parallel/protocol/messages.h"
#include "gtest_parallel/protocol/variables.h"
#include "tests/fuzz/fuzzing.h"

namespace gtest_parallel::internal {
namespace {

// The payloads before any error, when the bytes arrive `piece` at a time.
std::vector<std::string> Payloads(absl::string_view stream, size_t piece) {
  FrameReader reader(stream.size());
  std::vector<std::string> payloads;
  for (size_t at = 0; at < stream.size(); at += piece) {
    reader.Inbox() += std::string(stream.substr(at, piece));
    auto next = reader.Next();
    for (; next.ok() && next->has_value(); next = reader.Next()) {
      payloads.emplace_back(**next);
    }
    Require(next.ok() || !reader.Next().ok(), "an error is for good");
  }
  return payloads;
}

template <typename Message>
std::string Encoded(const Message& message) {
  std::string bytes;
  if constexpr (std::is_same_v<Message, Description>) {
    Encode(message, bytes);
    return bytes;
  } else {
    Post(message, bytes);
    return Payloads(bytes, bytes.size()).at(0);
  }
}

template <typename Message>
void CheckMessage(absl::string_view bytes) {
  const std::optional<Message> message = Decode<Message>(bytes);
  if (!message) return;
  const std::string encoded = Encoded(*message);
  const std::optional<Message> again = Decode<Message>(encoded);
  Require(again && Encoded(*again) == encoded, "a message reads back alike");
  Require(!Decode<Message>(encoded.substr(0, encoded.size() - 1)) &&
              !Decode<Message>(encoded + '\0'),
          "a byte less or more is no message");
}

void CheckMessages(absl::string_view bytes) {
  CheckMessage<WorkerMessage>(bytes);
  CheckMessage<Order>(bytes);
  CheckMessage<Description>(bytes);
}

}  // namespace

void Fuzz(absl::string_view input) {
  const std::vector<std::string> payloads = Payloads(input, input.size());
  Require(Payloads(input, 3) == payloads, "pieces read as the whole does");
  std::string framed;
  for (const std::string& payload : payloads) {
    const size_t begun = BeginFrame(framed);
    framed += payload;
    EndFrame(framed, begun);
    CheckMessages(payload);
  }
  Require(absl::StartsWith(input, framed), "no byte is skipped or invented");
  CheckMessages(input);
  if (const std::optional<Role> role = ParseRole(input)) {
    const std::string text = FormatRole(*role);
    const std::optional<Role> again = ParseRole(text);
    Require(again && FormatRole(*again) == text, "a role reads back alike");
  }
}

}  // namespace gtest_parallel::internal
