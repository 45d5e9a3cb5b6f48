#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_REGEX_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_REGEX_H_

#include <memory>

#include "absl/strings/string_view.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {

// One of CMake's regular expressions. It knows no classes such as \d and no
// counts, and sees text as one line of bytes.
class CmakeRegex {
 public:
  explicit CmakeRegex(absl::string_view pattern);

  bool ok() const { return regex_->ok(); }
  // As in CTest, one that is not ok() is found nowhere.
  bool IsFoundIn(absl::string_view text) const {
    return RE2::PartialMatch({text.data(), text.size()}, *regex_);
  }

 private:
  std::shared_ptr<const RE2> regex_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_REGEX_H_
