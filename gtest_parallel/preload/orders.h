// What the wrapper tells the library that it preloads. The wrapper carries the
// library within it, so both are of one build. Later orders are those of
// os/fork_orders.h.

#ifndef GTEST_PARALLEL_PRELOAD_ORDERS_H_
#define GTEST_PARALLEL_PRELOAD_ORDERS_H_

namespace gtest_parallel::internal::preload {

// Holds "SOCKET LIBRARY WISHES": two descriptors that the process inherits, and
// a sum of the numbers below. With -1 for the socket, it takes no orders.
inline constexpr const char* kVariable = "GTEST_PARALLEL_INTERNAL_STANDBY";

// If it goes on as it was started, it writes stacks.
inline constexpr int kWriteStacks = 1;
// Its forks are to stand for fresh starts with other arguments, at later times.
// So it also watches the start-up's use of its arguments, and of files.
inline constexpr int kWatchInputs = 2;
// It says whether it could be forked, and exits in place of calling main.
inline constexpr int kOnlyTell = 4;

// These zeros stand before the port in --gtest_stream_result_to. They change no
// number, and tell the library which socket is the stream's.
inline constexpr const char* kStreamPortMark = "00000";

}  // namespace gtest_parallel::internal::preload

#endif  // GTEST_PARALLEL_PRELOAD_ORDERS_H_
