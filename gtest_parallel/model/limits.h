// Every size limit. docs/reference.md states them for users.

#ifndef GTEST_PARALLEL_MODEL_LIMITS_H_
#define GTEST_PARALLEL_MODEL_LIMITS_H_

#include <cstddef>
#include <cstdint>

namespace gtest_parallel::internal {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;

// Output kept of one attempt or phase: this much of its head, and of its tail.
inline constexpr size_t kOutputEdgeBytes = 512 * kKiB;
// Output kept for reports over a whole run: of the attempts that passed, and
// again of those that did not.
inline constexpr size_t kRunOutputBytes = 256 * kMiB;
// The default of --parallel_max_output: past it a runaway test is stopped.
inline constexpr uint64_t kRunawayOutputBytes = uint64_t{4096} * kMiB;
inline constexpr size_t kMaxFailuresPerAttempt = 1000;
inline constexpr size_t kMaxSubtestsPerAttempt = 10000;
// A failure's message, a property's value, a subtest's name.
inline constexpr size_t kMaxMessageBytes = 256 * kKiB;
// One message between coordinator and worker; one line of GoogleTest's stream.
inline constexpr size_t kMaxFrameBytes = 16 * kMiB;
// Results that --gtest_repeat=-1 keeps, besides each test's first failure.
inline constexpr size_t kMaxEndlessResults = 20000;
// A longer filter is in no command line: GoogleTest repeats its own for each
// threadsafe death test, and Linux takes 128 KiB an argument.
inline constexpr size_t kLongestFilterArgument = 32 * kKiB;
// The keys and values that provision hooks return, together.
inline constexpr size_t kMaxInputBytes = 64 * kKiB;

// Temporary folders that one run keeps, and runs of one subject that keep any.
inline constexpr size_t kMaxKeptFolders = 1000;
inline constexpr size_t kMaxKeptRuns = 3;

// Of one test, and of a resource specification.
inline constexpr size_t kMaxResources = 4096;

inline constexpr int kMaxWorkers = 4096;
// A rules file or flag file.
inline constexpr size_t kMaxTextFileBytes = 64 * kMiB;
inline constexpr size_t kMaxHistoryBytes = 256 * kMiB;
// A report or a listing.
inline constexpr size_t kMaxReportBytes = 2047 * kMiB;
inline constexpr int kMaxJsonDepth = 32;

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_LIMITS_H_
