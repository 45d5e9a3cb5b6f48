// What --parallel_only_changed remembers, in a file beside the history.

#ifndef GTEST_PARALLEL_FOOTPRINT_PASSES_H_
#define GTEST_PARALLEL_FOOTPRINT_PASSES_H_

#include <map>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "gtest_parallel/footprint/facts.h"
#include "gtest_parallel/footprint/file_states.h"

namespace gtest_parallel::internal {

// Of each binary or entry, by its key.
using Passes = std::map<std::string, Footprint>;

// A file that is damaged, or of another version, holds none. `states` learns
// the digests that it has.
Passes LoadPasses(const std::string& history_file, FactStore& store,
                  FileStates& states);

// Merges `news` into that file. An absent footprint removes a pass.
absl::Status SavePasses(
    const std::string& history_file,
    const std::map<std::string, std::optional<Footprint>>& news,
    FactStore& store, FileStates& states);

void ForgetPasses(const std::string& history_file);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_FOOTPRINT_PASSES_H_
