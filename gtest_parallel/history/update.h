// What a run adds to one binary's history.

#ifndef GTEST_PARALLEL_HISTORY_UPDATE_H_
#define GTEST_PARALLEL_HISTORY_UPDATE_H_

#include <map>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "gtest_parallel/history/format.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {

// Whether any of the binary's tests came to a verdict that is worth keeping.
bool LearnedAbout(const RunRecord& record, BinaryId binary);

// `before`, with the tests that ran replaced and those that are gone dropped.
// Only for a binary that the run LearnedAbout.
BinaryHistory Updated(const BinaryHistory& before, const RunRecord& record,
                      BinaryId binary);

// What such an entry has failed by in the past, under whatever names, is void.
std::set<std::string> EntriesThatRanWhole(const RunRecord& record);
void ForgetFailures(const std::set<std::string>& entries,
                    BinaryHistories& binaries);

// Whether the two differ by more than the noise between runs.
bool DiffersMaterially(const BinaryHistory& before, const BinaryHistory& after,
                       uint64_t tests_run);

// The test's key within its suite. A whole entry has always had this one.
inline const std::string& KeyOf(const Test& test) {
  static const auto& whole_entry = *new std::string("main");
  return test.IsWholeEntry() ? whole_entry : test.name;
}

// The entry for a suite or test, by its name in the catalog; null if none.
template <typename Known>
const Known* FindEntry(const std::map<std::string, Known>& entries,
                       const std::string& name) {
  if (entries.empty()) return nullptr;
  // This runs for every test, so the usual name is spared a copy.
  bool plain = true;
  for (const char byte : name)
    plain &= absl::ascii_isprint(static_cast<unsigned char>(byte));
  const auto found =
      plain ? entries.find(name) : entries.find(PrintableLine(name));
  return found == entries.end() ? nullptr : &found->second;
}

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_HISTORY_UPDATE_H_
