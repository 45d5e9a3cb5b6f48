#include "gtest_parallel/config/values.h"

#include <array>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"
#include "gtest_parallel/model/text.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

absl::Status IsNot(absl::string_view text, absl::string_view wanted) {
  return absl::InvalidArgumentError(
      absl::StrCat("\"", Echo(text), "\" is not ", wanted));
}

// NaN if `text` is no duration.
double Seconds(absl::string_view text) {
  double seconds = 0;
  if (absl::SimpleAtod(text, &seconds)) return seconds;
  absl::Duration duration;
  return absl::ParseDuration(absl::AsciiStrToLower(text), &duration)
             ? absl::ToDoubleSeconds(duration)
             : std::nan("");
}

}  // namespace

absl::StatusOr<bool> ParseBool(absl::string_view text) {
  bool value = false;
  if (!absl::SimpleAtob(text, &value)) return IsNot(text, "true or false");
  return value;
}

absl::StatusOr<int> ParseCount(absl::string_view text, int least, int most) {
  int count = 0;
  if (absl::SimpleAtoi(text, &count) && count >= least && count <= most)
    return count;
  return IsNot(text, absl::StrCat("a whole number from ", least, " to ", most));
}

absl::StatusOr<int> ParseReruns(absl::string_view text) {
  // The first attempt and the reruns together must fit an int.
  return ParseCount(text, 0, std::numeric_limits<int>::max() - 1);
}

absl::StatusOr<int64_t> ParseCap(absl::string_view text) {
  if (absl::EqualsIgnoreCase(text, "unlimited")) return kUnlimited;
  int64_t cap = 0;
  if (absl::SimpleAtoi(text, &cap) && cap >= 0) return cap;
  return IsNot(text, "a whole number from 0 to 2^63 - 1, or \"unlimited\"");
}

absl::StatusOr<double> ParseFactor(absl::string_view text) {
  double factor = 0;
  if (absl::SimpleAtod(text, &factor) && std::isfinite(factor) && factor > 0)
    return factor;
  return IsNot(text, "a finite number above zero, such as 2.5");
}

absl::StatusOr<Duration> ParseDelay(absl::string_view text) {
  const double seconds = Seconds(text);
  if (std::isnan(seconds))
    return IsNot(text, "a duration, such as 1.5s, 200ms or 2m");
  if (seconds < 0) return IsNot(text, "a duration: it is negative");
  const Duration duration = FromSeconds(seconds);
  if (duration == kNever) return IsNot(text, "a duration under 292 years");
  return duration;
}

absl::StatusOr<Duration> ParseTimeLimit(absl::string_view text) {
  if (absl::EqualsIgnoreCase(text, "none")) return kNever;
  absl::StatusOr<Duration> limit = ParseDelay(text);
  if (limit.ok() && *limit == Duration::zero())
    limit = IsNot(text, "above zero");
  if (limit.ok()) return limit;
  return absl::InvalidArgumentError(
      absl::StrCat(limit.status().message(), "; for no limit, write \"none\""));
}

absl::StatusOr<uint64_t> ParseSizeLimit(absl::string_view text) {
  constexpr auto kMost = static_cast<uint64_t>(kUnlimited);
  if (absl::EqualsIgnoreCase(text, "none")) return kMost;
  uint64_t size = 0;
  std::string unit;
  const bool is_size =
      RE2::FullMatch(absl::AsciiStrToLower(text),
                     R"(\s*\+?(\d+)\s*([kmg]?)(?:i?b)?\s*)", &size, &unit);
  const size_t shift = unit.empty() ? 0 : 10 * std::string(" kmg").find(unit);
  if (is_size && size > 0 && size <= kMost >> shift) return size << shift;
  return IsNot(text,
               "a size from 1 to 2^63 - 1 bytes, such as 4096, 64K, 500M or "
               "2G; for no limit, write \"none\"");
}

absl::StatusOr<Isolation> ParseIsolation(absl::string_view text) {
  const absl::StatusOr<int> choice =
      ParseChoice(text, "worker|suite|test|entry");
  if (!choice.ok()) return choice.status();
  return static_cast<Isolation>(*choice);
}

absl::string_view Name(Isolation isolation) {
  constexpr std::array<absl::string_view, 4> kNames = {"worker", "suite",
                                                       "test", "entry"};
  return kNames[static_cast<size_t>(isolation)];
}

absl::StatusOr<int> ParseChoice(absl::string_view text,
                                absl::string_view choices) {
  const std::vector<absl::string_view> names = absl::StrSplit(choices, '|');
  for (size_t i = 0; i < names.size(); ++i) {
    if (absl::EqualsIgnoreCase(text, names[i])) return static_cast<int>(i);
  }
  return IsNot(text, absl::StrCat("one of ", absl::StrJoin(names, ", ")));
}

absl::Status CheckRegex(const std::string& regex) {
  const RE2 compiled(regex, RE2::Quiet);
  if (compiled.ok()) return absl::OkStatus();
  return IsNot(regex, absl::StrCat("an RE2 regular expression: ",
                                   Echo(compiled.error())));
}

std::string Echo(absl::string_view text) {
  constexpr size_t kMost = 200;
  return absl::StrCat(PrintableLine(text.substr(0, kMost)),
                      text.size() > kMost ? "..." : "");
}

absl::Status BadInput(absl::string_view where, absl::string_view cause) {
  return absl::InvalidArgumentError(absl::StrCat(where, ": ", cause));
}

}  // namespace gtest_parallel::internal
