#ifndef GTEST_PARALLEL_CODE_READER_H_
#define GTEST_PARALLEL_CODE_READER_H_

#include <memory>

#include "gtest_parallel/footprint/code_reader.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {

// `library` is the one that is preloaded. The result is null if that is, and in
// a build that is for another processor or lacks Capstone or xxHash.
std::shared_ptr<CodeReader> MakeCodeReader(
    std::shared_ptr<const os::Descriptor> library);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CODE_READER_H_
