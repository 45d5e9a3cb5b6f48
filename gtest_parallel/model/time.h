#ifndef GTEST_PARALLEL_MODEL_TIME_H_
#define GTEST_PARALLEL_MODEL_TIME_H_

#include <chrono>
#include <string>

namespace gtest_parallel::internal {

// A length of time, or an instant given as the time since the run began.
using Duration = std::chrono::nanoseconds;

// No limit, or a deadline that never comes.
inline constexpr Duration kNever = Duration::max();

// The sum of two non-negative times; kNever where it would overflow.
constexpr Duration Later(Duration start, Duration wait) {
  return wait >= kNever - start ? kNever : start + wait;
}

constexpr double ToSeconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

// Rounds to the nearest nanosecond, and saturates at zero and kNever.
Duration FromSeconds(double seconds);

// As users write it, to three decimals: "200ms", "1.5s", "60s"; "none" for
// kNever.
std::string FormatDuration(Duration duration);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_TIME_H_
