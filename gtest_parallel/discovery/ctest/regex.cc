#include "gtest_parallel/discovery/ctest/regex.h"

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

// RE2 refuses it.
constexpr const char* kInvalid = "(";

std::string Literal(char byte) {
  return absl::StrCat(
      "\\x", absl::Hex(static_cast<unsigned char>(byte), absl::kZeroPad2));
}

// `rest` follows the '['. Within, a backslash is itself.
std::optional<std::string> TakeSet(absl::string_view& rest) {
  std::string set = absl::ConsumePrefix(&rest, "^") ? "[^" : "[";
  const size_t end = rest.find(']', 1);
  if (end == absl::string_view::npos) return std::nullopt;
  for (size_t at = 0; at < end; ++at) {
    const bool is_range = rest[at] == '-' && at > 0 && at + 1 < end;
    set += is_range ? "-" : Literal(rest[at]);
  }
  rest.remove_prefix(end + 1);
  return set + "]";
}

std::string Translate(absl::string_view rest) {
  std::string text = "(?s)";
  for (bool may_repeat = false; !rest.empty();) {
    const char next = rest.front();
    rest.remove_prefix(1);
    const bool repeats = absl::StrContains("*+?", next);
    if (repeats && !may_repeat) return kInvalid;
    may_repeat = !repeats && next != '(' && next != '|';
    if (next == '\\') {
      if (rest.empty()) return kInvalid;
      text += Literal(rest.front());
      rest.remove_prefix(1);
    } else if (next == '[') {
      const std::optional<std::string> set = TakeSet(rest);
      if (!set) return kInvalid;
      text += *set;
    } else {
      text += absl::StrContains("^$.*+?|()", next) ? std::string(1, next)
                                                   : Literal(next);
    }
  }
  return text;
}

}  // namespace

CmakeRegex::CmakeRegex(absl::string_view pattern) {
  // Thousands of entries may have the same one.
  static auto& known = *new std::map<std::string, std::shared_ptr<const RE2>>;
  std::shared_ptr<const RE2>& regex = known[std::string(pattern)];
  if (!regex) {
    RE2::Options options(RE2::Latin1);
    options.set_log_errors(false);
    regex = std::make_shared<RE2>(Translate(pattern), options);
  }
  regex_ = regex;
}

}  // namespace gtest_parallel::internal
