#ifndef GTEST_PARALLEL_MODEL_FILTER_H_
#define GTEST_PARALLEL_MODEL_FILTER_H_

#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"

namespace gtest_parallel::internal {

// '*' stands for any bytes and '?' for one.
bool GlobMatches(absl::string_view glob, absl::string_view name);

// A --gtest_filter value, with GoogleTest's meaning: positive patterns, then
// perhaps '-' and negative ones. ':' separates patterns, '*' stands for any
// bytes and '?' for one. Exact names cost one look-up, however many there are.
//
// In a build tree, a pattern may also be an entry's name as it stands. A '-' or
// a ':' within such a name is then no operator; the longest name wins.
class Filter {
 public:
  explicit Filter(absl::string_view gtest_filter,
                  const std::set<std::string>* entry_names = nullptr);

  // `full_name` is "Suite.Name".
  bool Matches(const std::string& full_name) const;
  // A pattern that spells out the entry's name stands for all its tests.
  bool Matches(const std::string& full_name, const std::string& entry) const;
  bool Matches(const Catalog& catalog, TestId test) const;

  // Every name that matches the filter is one of these names, or matches one of
  // these globs, or is that of a test whose entry is one of the names.
  const std::unordered_set<std::string>& positive_names() const {
    return positive_.names;
  }
  const std::vector<std::string>& positive_globs() const {
    return positive_.globs;
  }

 private:
  struct Patterns {
    void Add(absl::string_view pattern, bool is_entry);
    bool Match(const std::string& name) const;

    std::unordered_set<std::string> names;
    std::vector<std::string> globs;
  };

  Patterns positive_;
  Patterns negative_;
};

// Filters that select tests by name, though a filter cannot escape its
// operators.

// The name as one pattern, with '?' for each byte that would mean something
// else in a filter or a flag file.
std::string PatternOf(absl::string_view full_name);

// Whole suites with so many tests get a wildcard, if the binary's listing is
// complete. GoogleTest tries each wildcard on each test, and looks names up.
inline constexpr size_t kFewestTestsPerPattern = 32;

// A --gtest_filter value for the `tests`, which are of one binary. It
// also selects any other test that no filter can tell from them.
std::string ExactFilter(const Catalog& catalog,
                        const std::vector<TestId>& tests);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_FILTER_H_
