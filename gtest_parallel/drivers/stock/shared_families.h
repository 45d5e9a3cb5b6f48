#ifndef GTEST_PARALLEL_DRIVERS_STOCK_SHARED_FAMILIES_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_SHARED_FAMILIES_H_

#include <optional>
#include <vector>

#include "gtest_parallel/drivers/stock/json_results.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/model/families.h"

namespace gtest_parallel::internal {

// A stock binary tells which value each name had only when its batch is over.
// That is too late to keep a family in one process, but not too late to say
// that a value may have gone untested.

// The numbered families of which `lease` has some selected tests, but not all.
std::vector<TestFamily> SharedFamilies(const Catalog& catalog,
                                       const Lease& lease);

// What is wrong, if a test of theirs ran with a value that was listed for
// another.
std::optional<Misbehaved> CheckValues(const Catalog& catalog,
                                      const std::vector<TestFamily>& families,
                                      const BatchReport& report);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STOCK_SHARED_FAMILIES_H_
