#include "gtest_parallel/model/time.h"

#include <cmath>

#include "absl/strings/str_format.h"

namespace gtest_parallel::internal {

Duration FromSeconds(double seconds) {
  if (std::isnan(seconds) || seconds <= 0) return Duration::zero();
  if (seconds >= ToSeconds(kNever)) return kNever;
  return Duration(std::llround(seconds * 1e9));
}

std::string FormatDuration(Duration duration) {
  if (duration == kNever) return "none";
  const bool brief =
      duration > Duration::zero() && duration < std::chrono::seconds(1);
  const double value = ToSeconds(duration) * (brief ? 1e3 : 1);
  return absl::StrFormat("%.15g%s", std::round(value * 1e3) / 1e3,
                         brief ? "ms" : "s");
}

}  // namespace gtest_parallel::internal
