// What --gtest_list_tests prints. It has no files or lines, and so is read only
// where a main has sent the listing's JSON elsewhere.

#ifndef GTEST_PARALLEL_DRIVERS_STOCK_TEXT_LISTING_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_TEXT_LISTING_H_

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"

namespace gtest_parallel::internal {

// Of one unnamed binary.
Catalog ParseTextListing(absl::string_view text);

// `text`, less the lines that `noise` has too.
std::string WithoutLinesOf(absl::string_view noise, absl::string_view text);

// How many times over `text` lists the tests of `catalog`.
size_t TimesListed(absl::string_view text, const Catalog& catalog);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STOCK_TEXT_LISTING_H_
