#ifndef GTEST_PARALLEL_MODEL_VERDICT_H_
#define GTEST_PARALLEL_MODEL_VERDICT_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "gtest_parallel/bridge/terms.h"

namespace gtest_parallel::internal {

// What a test came to, over all its attempts.
enum class Verdict : uint8_t {
  kPassed,
  kSkipped,
  kFlaky,
  kXfailed,
  kXpassed,
  kFailed,
  kCrashed,
  kTimedOut,
  kCancelled,
  kLost
};

inline constexpr std::array<Verdict, 10> kAllVerdicts = {
    Verdict::kPassed,  Verdict::kSkipped,  Verdict::kFlaky,
    Verdict::kXfailed, Verdict::kXpassed,  Verdict::kFailed,
    Verdict::kCrashed, Verdict::kTimedOut, Verdict::kCancelled,
    Verdict::kLost};

enum class RunStatus : uint8_t { kPassed, kFailed, kBroken, kInterrupted };

inline constexpr int kExitPassed = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitBroken = 3;
// Not ours: by Automake's custom, a main returns it if its tests were skipped.
inline constexpr int kExitSkipped = 77;

// The names in the JSON report: "passed", "timed_out", "broken".
absl::string_view Name(Outcome outcome);
absl::string_view Name(Verdict verdict);
absl::string_view Name(RunStatus status);

// Whether a test with this verdict keeps the run from passing.
bool FailsRun(Verdict verdict, bool fail_on_flaky);

// An interrupted run dies by its signal; where it cannot, it counts as broken.
int ExitCode(RunStatus status);

struct Counts {
  uint64_t selected = 0;
  std::array<uint64_t, kAllVerdicts.size()> verdicts = {};
  uint64_t reruns = 0;
  uint64_t subtests = 0;
  uint64_t failed_subtests = 0;

  uint64_t& operator[](Verdict verdict) {
    return verdicts[static_cast<size_t>(verdict)];
  }
  uint64_t operator[](Verdict verdict) const {
    return verdicts[static_cast<size_t>(verdict)];
  }
  // How many tests have a verdict. In a sound run that ends at `selected`.
  uint64_t Settled() const;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_VERDICT_H_
