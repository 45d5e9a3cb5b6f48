#ifndef GTEST_PARALLEL_DISCOVERY_CMAKE_CACHE_H_
#define GTEST_PARALLEL_DISCOVERY_CMAKE_CACHE_H_

#include <string>

namespace gtest_parallel::internal {

// The CMakeCache.txt of the build tree that a folder is, or lies in.
class CmakeCache {
 public:
  // `folder` is a path from the root.
  explicit CmakeCache(const std::string& folder);

  // These are empty if there is none.
  const std::string& folder() const { return folder_; }
  std::string Value(const std::string& name) const;

 private:
  std::string folder_;
  std::string text_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CMAKE_CACHE_H_
