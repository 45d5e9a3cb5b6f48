#include "gtest_parallel/report/console/listing_progress.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/report/console/console.h"
#include "gtest_parallel/report/console/printer.h"

namespace gtest_parallel::internal {
namespace {

constexpr Duration kBetweenDraws = std::chrono::milliseconds(250);
constexpr Duration kUntilFirstNote = std::chrono::milliseconds(1500);

}  // namespace

ListingProgress::ListingProgress(size_t total)
    : total_(total),
      is_live_(CanShowLiveLine(ThisScreen())),
      due_(is_live_ ? kBetweenDraws : kUntilFirstNote) {}

ListingProgress::~ListingProgress() {
  if (is_shown_ && is_live_) os::WriteStdout(kErase);
}

Duration ListingProgress::Show(Duration now, size_t done,
                               const std::string& oldest) {
  if (now < due_) return due_;
  is_shown_ = true;
  const std::string line =
      absl::StrCat("listing tests: ", done, " of ", total_,
                   " done; waiting for ", PrintableLine(os::BaseName(oldest)));
  os::WriteStdout(is_live_ ? DrawnLive(line)
                           : absl::StrCat("[   NOTE   ] ", line, "\n"));
  return due_ = is_live_ ? now + kBetweenDraws : 2 * now;
}

}  // namespace gtest_parallel::internal
