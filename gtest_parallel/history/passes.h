// What --parallel_only_changed remembers.

#ifndef GTEST_PARALLEL_HISTORY_PASSES_H_
#define GTEST_PARALLEL_HISTORY_PASSES_H_

#include <map>
#include <optional>
#include <string>

#include "absl/status/status.h"

namespace gtest_parallel::internal {

struct FileDigest {
  std::string stamp;  // While the file has this os::FileStamp, it is not read.
  std::string digest;
};

struct Passes {
  // Of each binary or entry, as it was when it last passed whole.
  std::map<std::string, std::string> fingerprints;
  std::map<std::string, FileDigest> files;
};

// The file beside a history file. One that cannot be read holds no pass.
Passes LoadPasses(const std::string& history_file);

// Merges `news` into that file. An empty fingerprint removes a pass.
absl::Status SavePasses(const std::string& history_file, const Passes& news);

// Of the file's content. Absent if it cannot be read.
std::optional<std::string> DigestOf(const std::string& path);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_HISTORY_PASSES_H_
