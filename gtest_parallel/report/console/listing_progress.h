#ifndef GTEST_PARALLEL_REPORT_CONSOLE_LISTING_PROGRESS_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_LISTING_PROGRESS_H_

#include <cstddef>
#include <string>

#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

// Shows that binaries are being listed, if that takes long enough to notice: on
// a terminal in one line, which goes with this object; in a log, now and then.
class ListingProgress {
 public:
  explicit ListingProgress(size_t total);
  ListingProgress(const ListingProgress&) = delete;
  ListingProgress& operator=(const ListingProgress&) = delete;
  ~ListingProgress();

  // `oldest` is the path of the binary that has taken the longest so far.
  // Returns when it is next due.
  Duration Show(Duration now, size_t done, const std::string& oldest);

 private:
  const size_t total_;
  const bool is_live_;
  Duration due_;
  bool is_shown_ = false;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_LISTING_PROGRESS_H_
