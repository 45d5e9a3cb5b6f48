#ifndef GTEST_PARALLEL_DRIVERS_STOCK_STOCK_DRIVER_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_STOCK_DRIVER_H_

#include <memory>

#include "gtest_parallel/drivers/driver.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

struct StockOptions {
  Settings settings;
  GoogleTestFlags flags;
  bool wants_properties = false;  // It costs the reading of each batch's JSON.
  int googletest_minor = 12;      // A guess: the binaries do not say.
};

// For GoogleTest binaries that nobody has relinked.
std::shared_ptr<Driver> MakeStockDriver(StockOptions options);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STOCK_STOCK_DRIVER_H_
