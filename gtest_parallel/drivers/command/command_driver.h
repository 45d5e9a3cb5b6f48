#ifndef GTEST_PARALLEL_DRIVERS_COMMAND_COMMAND_DRIVER_H_
#define GTEST_PARALLEL_DRIVERS_COMMAND_COMMAND_DRIVER_H_

#include <memory>

#include "gtest_parallel/drivers/driver.h"

namespace gtest_parallel::internal {

// For a program that is not a GoogleTest binary. All of it is one test, which
// passes if it exits with status 0.
std::shared_ptr<Driver> MakeCommandDriver();

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_COMMAND_COMMAND_DRIVER_H_
