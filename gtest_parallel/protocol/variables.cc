#include "gtest_parallel/protocol/variables.h"

#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace gtest_parallel::internal {
namespace {

template <typename Message>
std::string ToText(const Message& message) {
  std::string bytes;
  Encode(message, bytes);
  return absl::Base64Escape(bytes);
}

template <typename Message>
std::optional<Message> FromText(absl::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes)) return std::nullopt;
  return Decode<Message>(bytes);
}

}  // namespace

std::string FormatInputs(const WorkerInputs& inputs) { return ToText(inputs); }

WorkerInputs ParseInputs(absl::string_view text) {
  return FromText<WorkerInputs>(text).value_or(WorkerInputs());
}

std::string FormatRole(const Role& role) {
  if (const auto* worker = std::get_if<WorkerRole>(&role))
    return absl::StrCat("serve ", ToText(*worker));
  if (const auto* describe = std::get_if<Describe>(&role))
    return absl::StrCat("describe ", describe->version, " ", describe->path);
  return "stock";
}

std::optional<Role> ParseRole(absl::string_view text) {
  if (text == "stock") return ActStock();
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::MaxSplits(' ', 2));
  if (words.size() == 2 && words[0] == "serve")
    return FromText<WorkerRole>(words[1]);
  int version = 0;
  if (words.size() == 3 && words[0] == "describe" &&
      absl::SimpleAtoi(words[1], &version))
    return Describe{version, words[2]};
  return std::nullopt;
}

}  // namespace gtest_parallel::internal
