#include <string>

#include "gtest_parallel/history/format.h"
#include "tests/fuzz/fuzzing.h"

namespace gtest_parallel::internal {

void Fuzz(absl::string_view input) {
  using State = ParsedHistory::State;
  const ParsedHistory parsed = ParseHistory(input);
  if (parsed.state != State::kSound) {
    Require(parsed.binaries.empty(), "only a sound file gives hints");
    return;
  }
  const std::string text = FormatHistory(parsed.binaries);
  const ParsedHistory again = ParseHistory(text);
  Require(again.state == State::kSound, "what is written is sound", text);
  Require(FormatHistory(again.binaries) == text, "it reads back alike", text);
  Require(
      ParseHistory(text.substr(0, text.size() / 2)).state == State::kDamaged,
      "half of it is ours, and damaged", text);
}

}  // namespace gtest_parallel::internal
