#include "gtest_parallel/model/catalog.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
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

void Catalog::Fill(BinaryId binary, Catalog listed) {
  RememberListedSuites();
  listed_suites[binary] = {suites.size(), suites.size() + listed.suites.size()};

  binaries[binary] = std::move(listed.binaries.front());
  const auto first_test = static_cast<TestId>(tests.size());
  for (Test& test : listed.tests) {
    test.suite += static_cast<SuiteId>(suites.size());
    test.file += static_cast<uint32_t>(files.size());
    tests.push_back(std::move(test));
  }
  for (Suite& suite : listed.suites) {
    suite.binary = binary;
    suite.first += first_test;
    suites.push_back(std::move(suite));
  }
  files.insert(files.end(), listed.files.begin(), listed.files.end());
}

TestId Catalog::AddInside(TestId entry, absl::string_view full_name) {
  RememberListedSuites();
  const BinaryId binary = SuiteOf(entry).binary;
  const std::pair<std::string, std::string> names =
      absl::StrSplit(full_name, absl::MaxSplits('.', 1));
  if (suites.back().binary != binary || suites.back().name != names.first ||
      tests.back().IsWholeEntry()) {
    AddSuite(names.first, std::nullopt);
    suites.back().binary = binary;
  }
  Test& test = AddTest(names.second, "", 0);
  test.way = Way::kInsideEntry;
  test.entry = tests[entry].entry;
  return static_cast<TestId>(tests.size() - 1);
}

void Catalog::RememberListedSuites() {
  if (!listed_suites.empty()) return;
  std::vector<std::pair<SuiteId, SuiteId>> ranges;
  for (BinaryId binary = 0; binary < binaries.size(); ++binary)
    ranges.push_back(SuitesOf(binary));
  listed_suites = std::move(ranges);
}

Catalog Catalog::Only(BinaryId binary) const {
  Catalog only;
  only.binaries = {binaries[binary]};
  for (auto [next, end] = SuitesOf(binary); next < end; ++next) {
    const Suite& suite = suites[next];
    only.AddSuite(suite.name, suite.type_param);
    for (TestId id = suite.first; id < suite.first + suite.size; ++id) {
      const Test& test = tests[id];
      Test& copy = only.AddTest(test.name, files[test.file], test.line);
      copy.selection = test.selection;
      copy.way = test.way;
      copy.value_param = test.value_param;
      copy.entry = test.entry;
    }
  }
  return only;
}

std::string Catalog::FullName(TestId test) const {
  if (IsWholeEntry(test)) return SuiteOf(test).name;
  return absl::StrCat(SuiteOf(test).name, ".", tests[test].name);
}

std::pair<SuiteId, SuiteId> Catalog::SuitesOf(BinaryId binary) const {
  if (!listed_suites.empty()) return listed_suites[binary];
  const auto first_of = [this](BinaryId wanted) {
    return std::partition_point(
               suites.begin(), suites.end(),
               [&](const Suite& suite) { return suite.binary < wanted; }) -
           suites.begin();
  };
  return {first_of(binary), first_of(binary + 1)};
}

std::pair<TestId, TestId> Catalog::TestsOf(BinaryId binary) const {
  const auto start_of = [this](SuiteId suite) {
    return suite == suites.size() ? tests.size() : suites[suite].first;
  };
  const auto [first, end] = SuitesOf(binary);
  return {start_of(first), start_of(end)};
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
