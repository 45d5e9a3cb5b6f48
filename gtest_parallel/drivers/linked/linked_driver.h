#ifndef GTEST_PARALLEL_DRIVERS_LINKED_LINKED_DRIVER_H_
#define GTEST_PARALLEL_DRIVERS_LINKED_LINKED_DRIVER_H_

#include <memory>

#include "gtest_parallel/drivers/driver.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// For binaries with our main, which describe themselves and talk over a socket.
std::shared_ptr<Driver> MakeLinkedDriver(const Settings& settings,
                                         const GoogleTestFlags& flags);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_LINKED_LINKED_DRIVER_H_
