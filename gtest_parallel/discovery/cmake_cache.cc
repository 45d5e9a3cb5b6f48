#include "gtest_parallel/discovery/cmake_cache.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {

CmakeCache::CmakeCache(const std::string& folder) {
  for (std::filesystem::path above = folder; above.has_relative_path();
       above = above.parent_path()) {
    const std::string path = above / "CMakeCache.txt";
    if (!os::Exists(path)) continue;
    folder_ = above;
    text_ = os::ReadFile(path, kMaxReportBytes).value_or("");
    return;
  }
}

std::string CmakeCache::Value(const std::string& name) const {
  std::string value;
  RE2::PartialMatch(
      text_,
      RE2(absl::StrCat("(?m)^", name, R"(:\w+=([^\r\n]*))"), RE2::Latin1),
      &value);
  return value;
}

}  // namespace gtest_parallel::internal
