#include "gtest_parallel/model/catalog.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/hash.h"

namespace gtest_parallel::internal {

void Catalog::AddSuite(std::string name,
                       std::optional<std::string> type_param) {
  suites.push_back({static_cast<BinaryId>(binaries.size() - 1), std::move(name),
                    std::move(type_param), static_cast<TestId>(tests.size()),
                    0});
}

Test& Catalog::AddTest(std::string name, absl::string_view file, int line) {
  if (files.empty() || files.back() != file) files.emplace_back(file);
  ++suites.back().size;
  Test& test = tests.emplace_back();
  test.suite = static_cast<SuiteId>(suites.size() - 1);
  test.file = static_cast<uint32_t>(files.size() - 1);
  test.line = line;
  test.name = std::move(name);
  return test;
}

void Catalog::Append(Catalog other) {
  const auto first_test = static_cast<TestId>(tests.size());
  for (Test& test : other.tests) {
    test.suite += static_cast<SuiteId>(suites.size());
    test.file += static_cast<uint32_t>(files.size());
    tests.push_back(std::move(test));
  }
  for (Suite& suite : other.suites) {
    suite.binary += static_cast<BinaryId>(binaries.size());
    suite.first += first_test;
    suites.push_back(std::move(suite));
  }
  binaries.insert(binaries.end(), other.binaries.begin(), other.binaries.end());
  files.insert(files.end(), other.files.begin(), other.files.end());
}

Catalog Catalog::Only(BinaryId binary) const {
  Catalog only;
  only.binaries = {binaries[binary]};
  for (const Suite& suite : suites) {
    if (suite.binary != binary) continue;
    only.AddSuite(suite.name, suite.type_param);
    for (TestId id = suite.first; id < suite.first + suite.size; ++id) {
      const Test& test = tests[id];
      Test& copy = only.AddTest(test.name, files[test.file], test.line);
      copy.selection = test.selection;
      copy.value_param = test.value_param;
      copy.entry = test.entry;
    }
  }
  return only;
}

std::string Catalog::FullName(TestId test) const {
  return absl::StrCat(SuiteOf(test).name, ".", tests[test].name);
}

std::pair<TestId, TestId> Catalog::TestsOf(BinaryId binary) const {
  const auto first_of = [this](BinaryId wanted) {
    const auto suite =
        std::partition_point(suites.begin(), suites.end(),
                             [&](const Suite& s) { return s.binary < wanted; });
    return suite == suites.end() ? static_cast<TestId>(tests.size())
                                 : suite->first;
  };
  return {first_of(binary), first_of(binary + 1)};
}

size_t Catalog::SelectedCount() const {
  return static_cast<size_t>(std::count_if(
      tests.begin(), tests.end(),
      [](const Test& test) { return test.selection == Selection::kSelected; }));
}

std::string Catalog::CollectionHash() const {
  Hash hash;
  for (const Binary& binary : binaries)
    hash.Add(absl::StrCat(binary.collection_hash));
  return hash.Hex();
}

bool IsDeathTestSuite(absl::string_view suite_name) {
  return absl::EndsWith(suite_name, "DeathTest") ||
         absl::StrContains(suite_name, "DeathTest/");
}

bool IsDisabledName(absl::string_view suite_name, absl::string_view test_name) {
  const auto disabled = [](absl::string_view name) {
    return absl::StartsWith(name, "DISABLED_") ||
           absl::StrContains(name, "/DISABLED_");
  };
  return disabled(suite_name) || disabled(test_name);
}

}  // namespace gtest_parallel::internal
