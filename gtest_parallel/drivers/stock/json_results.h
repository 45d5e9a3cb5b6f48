// Reads the JSON that a stock binary writes: its listing, and a batch's
// results.

#ifndef GTEST_PARALLEL_DRIVERS_STOCK_JSON_RESULTS_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_JSON_RESULTS_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// A catalog of one unnamed binary, with every test selected.
absl::StatusOr<Catalog> ParseListing(absl::string_view text);

// What the stream does not tell of a batch.
struct BatchReport {
  struct Entry {
    bool skipped = false;
    Properties properties;
    std::string value_param = {};
  };

  std::multimap<std::string, Entry> tests;  // Those that ran, by full name.
  std::vector<std::pair<std::string, Properties>> suites;
  Properties properties;
};

absl::StatusOr<BatchReport> ParseBatchReport(absl::string_view text);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STOCK_JSON_RESULTS_H_
