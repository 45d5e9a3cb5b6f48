// The subtests that are in flight, on any thread.

#ifndef GTEST_PARALLEL_WORKER_SUBTESTS_H_
#define GTEST_PARALLEL_WORKER_SUBTESTS_H_

#include <cstdint>
#include <string>

#include "gtest_parallel/model/verdict.h"

namespace gtest_parallel::internal {

// Returns the id to end it with.
uint32_t BeginSubtest(const std::string& name);
void EndSubtest(uint32_t id, bool by_exception);

// A failure or a skip counts for the subtests of the thread that has it. If
// that has none, it is taken to work for the others, and it counts for all.
void NoteInSubtests(Outcome outcome);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_WORKER_SUBTESTS_H_
