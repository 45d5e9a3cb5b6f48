#include "gtest_parallel/model/families.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/filter.h"

namespace gtest_parallel::internal {
namespace {

// "Works/" of "Works/3".
absl::string_view StemOf(const Test& test) {
  return absl::string_view(test.name).substr(0, test.name.rfind('/') + 1);
}

bool IsNamedByPlace(const Test& test, TestId place) {
  const absl::string_view ending =
      absl::string_view(test.name).substr(StemOf(test).size());
  return ending.find_first_not_of("0123456789") == absl::string_view::npos ||
         absl::StrContains(ending, absl::StrCat(place)) ||
         absl::StrContains(ending, absl::StrCat(place + 1));
}

// An address in user space reads as "10-32 54-76 98-7F 00-00".
bool HasBytesOfAddress(absl::string_view printed) {
  constexpr absl::string_view kBeforeBytes = "-byte object <";
  constexpr size_t kWord = sizeof "10-32 54-76 98-7F 00-00";
  for (size_t at = 0;
       (at = printed.find(kBeforeBytes)) != absl::string_view::npos;) {
    printed.remove_prefix(at + kBeforeBytes.size());
    const absl::string_view bytes =
        printed.substr(0, printed.find_first_of(".>"));
    for (size_t word = 0; word + kWord - 1 <= bytes.size(); word += kWord) {
      if (bytes.substr(word + 18, 5) == "00-00" &&
          bytes.substr(word + 15, 2) >= "55" &&
          bytes.substr(word + 6, 5) != "00-00")
        return true;
    }
  }
  return false;
}

}  // namespace

std::vector<TestFamily> NumberedFamilies(const Catalog& catalog,
                                         SuiteId suite) {
  std::vector<TestFamily> families;
  const TestId end = catalog.suites[suite].first + catalog.suites[suite].size;
  for (TestId next = catalog.suites[suite].first; next < end;) {
    const TestId first = next++;
    const Test& head = catalog.tests[first];
    if (!head.value_param || StemOf(head).empty()) continue;
    bool is_numbered = IsNamedByPlace(head, 0);
    // CTest itself gives the tests of different entries different processes.
    for (; next < end && StemOf(catalog.tests[next]) == StemOf(head) &&
           catalog.tests[next].entry == head.entry;
         ++next)
      is_numbered =
          is_numbered && IsNamedByPlace(catalog.tests[next], next - first);
    if (is_numbered && next - first > 1) families.push_back({first, next});
  }
  return families;
}

bool HidesItsOrder(const Catalog& catalog, const TestFamily& family) {
  std::set<std::string> seen;
  for (TestId test = family.first; test < family.end; ++test) {
    const auto [printed, is_new] = seen.insert(ParameterOf(catalog, test));
    if (!is_new || HasBytesOfAddress(*printed)) return true;
  }
  return false;
}

std::string PatternOf(const Catalog& catalog, const TestFamily& family) {
  return PatternOf(absl::StrCat(catalog.SuiteOf(family.first).name, ".",
                                StemOf(catalog.tests[family.first]))) +
         "*";
}

std::string ParameterOf(const Catalog& catalog, TestId test) {
  return WithoutPointers(catalog.tests[test].value_param.value_or(""));
}

std::string WithoutPointers(absl::string_view printed) {
  // Shorter numbers are values, as in "'a' (97, 0x61)".
  constexpr size_t kShortestPointer = sizeof "0x400000" - 1;
  std::string kept;
  for (size_t start = 0;
       (start = printed.find("0x")) != absl::string_view::npos;) {
    const size_t end =
        std::min(printed.find_first_not_of("0123456789abcdef", start + 2),
                 printed.size());
    kept.append(printed.data(), end - start < kShortestPointer ? end : start);
    printed.remove_prefix(end);
  }
  return kept.append(printed.data(), printed.size());
}

}  // namespace gtest_parallel::internal
