#include "gtest_parallel/drivers/stock/text_listing.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/model/hash.h"

namespace gtest_parallel::internal {
namespace {

struct Named {
  absl::string_view name;
  std::optional<std::string> parameter;
};

Named Split(absl::string_view line, absl::string_view label) {
  const size_t at = line.find(label);
  if (at == absl::string_view::npos) return {line, std::nullopt};
  return {line.substr(0, at), std::string(line.substr(at + label.size()))};
}

Named SuiteIn(absl::string_view line) {
  return Split(line, "  # TypeParam = ");
}

}  // namespace

Catalog ParseTextListing(absl::string_view text) {
  Catalog catalog;
  catalog.binaries.emplace_back().abilities = kStock;
  Hash hash;
  std::optional<Named> suite;
  bool is_added = false;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::ConsumePrefix(&line, "  ")) {
      suite = SuiteIn(line);
      // Else it is a sentence that main has printed.
      if (!absl::ConsumeSuffix(&suite->name, ".") ||
          absl::StrContains(suite->name, ' '))
        suite.reset();
      is_added = false;
    } else if (suite) {
      if (!std::exchange(is_added, true)) {
        catalog.AddSuite(std::string(suite->name), suite->parameter);
        hash.Add("").Add(suite->name);
      }
      Named test = Split(line, "  # GetParam() = ");
      catalog.AddTest(std::string(test.name), "", 0).value_param =
          std::move(test.parameter);
      hash.Add(test.name);
    }
  }
  catalog.binaries.front().collection_hash = hash.value();
  return catalog;
}

std::string WithoutLinesOf(absl::string_view noise, absl::string_view text) {
  const std::vector<absl::string_view> lines = absl::StrSplit(noise, '\n');
  std::multiset<absl::string_view> unmet(lines.begin(), lines.end());
  std::string rest;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!unmet.extract(line)) absl::StrAppend(&rest, line, "\n");
  }
  return rest;
}

size_t TimesListed(absl::string_view text, const Catalog& catalog) {
  if (catalog.suites.empty()) return 0;
  const std::string heading = catalog.suites.front().name + ".";
  size_t times = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (SuiteIn(line).name == heading) ++times;
  }
  return times;
}

}  // namespace gtest_parallel::internal
