// Takes the place of this folder's other sources, where they cannot be built.

#include "gtest_parallel/code/reader.h"

namespace gtest_parallel::internal {

std::shared_ptr<CodeReader> MakeCodeReader(
    // NOLINTNEXTLINE(performance-unnecessary-value-param)
    std::shared_ptr<const os::Descriptor> /*library*/) {
  return nullptr;
}

}  // namespace gtest_parallel::internal
