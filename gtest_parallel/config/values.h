// The kinds of value that flags and rules share. Keywords and units may be in
// any letter case. An error gives the cause alone: the caller says where.

#ifndef GTEST_PARALLEL_CONFIG_VALUES_H_
#define GTEST_PARALLEL_CONFIG_VALUES_H_

#include <cstdint>
#include <limits>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/rule.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

absl::StatusOr<bool> ParseBool(absl::string_view text);
absl::StatusOr<int> ParseCount(absl::string_view text, int least, int most);
template <int kLeast, int kMost>
absl::StatusOr<int> ParseWithin(absl::string_view text) {
  return ParseCount(text, kLeast, kMost);
}
absl::StatusOr<int> ParseReruns(absl::string_view text);
// A count from zero, or "unlimited" for kUnlimited.
absl::StatusOr<int64_t> ParseCap(absl::string_view text);
// Finite, and above zero.
absl::StatusOr<double> ParseFactor(absl::string_view text);
// "1.5s", "200ms", "1m30s", or a number of seconds. It may be zero.
absl::StatusOr<Duration> ParseDelay(absl::string_view text);
// A duration above zero, or "none" for kNever.
absl::StatusOr<Duration> ParseTimeLimit(absl::string_view text);
// "4096", "64K", "1G" in powers of 1024, or "none" for kUnlimited.
absl::StatusOr<uint64_t> ParseSizeLimit(absl::string_view text);
absl::StatusOr<Isolation> ParseIsolation(absl::string_view text);
// The index of `text` among `choices`, which read "exec|fork".
absl::StatusOr<int> ParseChoice(absl::string_view text,
                                absl::string_view choices);
absl::Status CheckRegex(const std::string& regex);

inline constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

absl::string_view Name(Isolation isolation);

// Stores a parsed value in `field`, or passes its error on.
template <typename Value, typename Field>
absl::Status Assign(const absl::StatusOr<Value>& parsed, Field& field) {
  if (parsed.ok()) field = static_cast<Field>(*parsed);
  return parsed.status();
}

// The user's words as a message may repeat them: on one line, and short.
std::string Echo(absl::string_view text);

// The error "where: cause".
absl::Status BadInput(absl::string_view where, absl::string_view cause);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_VALUES_H_
