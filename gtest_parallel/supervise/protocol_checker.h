#ifndef GTEST_PARALLEL_SUPERVISE_PROTOCOL_CHECKER_H_
#define GTEST_PARALLEL_SUPERVISE_PROTOCOL_CHECKER_H_

#include <string>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/schedule/slot.h"

namespace gtest_parallel::internal {

// What is wrong with the event, from the process that fills the slot. It
// completes "the worker …", and is empty if the event makes sense now.
std::string Violation(const Event& event, const Catalog& catalog,
                      const Slot& slot);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_PROTOCOL_CHECKER_H_
