#ifndef GTEST_PARALLEL_DRIVERS_STOCK_STOCK_LINK_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_STOCK_LINK_H_

#include <memory>

#include "absl/status/statusor.h"
#include "gtest_parallel/drivers/link.h"

namespace gtest_parallel::internal {

// For a binary with the stock main. It runs one lease as a filter, and is
// followed through --gtest_stream_result_to. `wants_properties` costs the
// reading of each batch's JSON.
absl::StatusOr<std::unique_ptr<Link>> OpenStockLink(LinkSetup setup,
                                                    bool wants_properties);

// Has the command set one of GoogleTest's switches, such as "fail_fast".
void Switch(const std::string& flag, bool is_on, const Standby* standby,
            os::Command& command);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STOCK_STOCK_LINK_H_
