#ifndef GTEST_PARALLEL_CONFIG_PATTERN_INDEX_H_
#define GTEST_PARALLEL_CONFIG_PATTERN_INDEX_H_

#include <cstdint>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "re2/filtered_re2.h"

namespace gtest_parallel::internal {

// Finds, among many regular expressions, the few that may match a name: those
// whose literal parts it holds.
class PatternIndex {
 public:
  // `id` is what Candidates is to give for it. Not after Compile.
  void Add(const std::string& regex, uint32_t id);
  void Compile();

  std::vector<uint32_t> Candidates(absl::string_view name) const;

 private:
  std::vector<std::pair<std::string, uint32_t>> added_;
  std::vector<uint32_t> unfiltered_;  // These may match anything.
  std::vector<uint32_t> filtered_;    // By their places in `filter_`.
  re2::FilteredRE2 filter_;
  std::unordered_map<std::string, int> literals_;  // In lower case.
  std::set<size_t> lengths_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_CONFIG_PATTERN_INDEX_H_
