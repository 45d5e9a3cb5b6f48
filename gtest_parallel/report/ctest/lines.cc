#include "gtest_parallel/report/ctest/lines.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

int DigitsOf(size_t number) {
  return static_cast<int>(absl::StrCat(number).size());
}

void PrintLabelTimes(Printer& out,
                     const std::vector<const CtestResult*>& results) {
  struct Sum {
    Duration time{};
    size_t entries = 0;
  };
  std::map<std::string, Sum> sums;
  size_t longest = 0;
  for (const CtestResult* result : results) {
    for (const std::string& label : result->entry->labels) {
      const auto sum = sums.try_emplace(PrintableLine(label)).first;
      sum->second.time +=
          result->elapsed * result->entry->properties->processors;
      ++sum->second.entries;
      longest = std::max(longest, sum->first.size());
    }
  }
  if (!sums.empty()) out.Add("\nLabel Time Summary:\n");
  for (const auto& [label, sum] : sums) {
    out.Add(label, std::string(longest - label.size(), ' '), "    = ",
            SecondsText(sum.time), "*proc (", Plural(sum.entries, "test"),
            ")\n");
  }
}

void PrintList(Printer& out, const char* heading,
               const std::vector<const CtestResult*>& results) {
  if (!results.empty()) out.Add("\nThe following tests ", heading, ":\n");
  for (const CtestResult* result : results) {
    out.AddLine(result->HasFailed() ? Color::kRed : Color::kNone,
                absl::StrFormat("\t%3d - %s (%s)", result->number,
                                PrintableLine(result->entry->name),
                                StatusText(*result)),
                "");
  }
}

}  // namespace

void PrintStartLine(Printer& out, const CtestColumns& columns,
                    const Entry& entry, size_t number) {
  out.AddLine(absl::StrFormat("%*s %*d: %s", 2 * DigitsOf(columns.entries) + 7,
                              "Start", DigitsOf(columns.highest_number), number,
                              entry.name));
}

void PrintEndLine(Printer& out, const CtestColumns& columns,
                  const CtestResult& result, std::optional<size_t> done) {
  const int digits = DigitsOf(columns.entries);
  std::string name = PrintableLine(result.entry->name) + " ";
  name.resize(std::max(name.size(), columns.longest_name + 4), '.');
  out.EndLine();
  out.Add(done ? absl::StrFormat("%*d/%d ", digits, *done, columns.entries)
               : absl::StrFormat("%*s%*s", digits, "  ", digits, "  "),
          absl::StrFormat("Test %*s: ", DigitsOf(columns.highest_number) + 1,
                          absl::StrCat("#", result.number)),
          name, Printable(OutcomeText(result)), SecondsText(result.elapsed),
          "\n");
}

void PrintTotals(Printer& out, const std::vector<const CtestResult*>& results,
                 Duration elapsed, bool sums_up_labels) {
  std::vector<const CtestResult*> failed;
  std::vector<const CtestResult*> left_out;
  size_t total = 0;
  for (const CtestResult* result : results) {
    if (result->status != CtestResult::Status::kDisabled) ++total;
    if (result->status != CtestResult::Status::kPassed)
      (result->HasFailed() ? failed : left_out).push_back(result);
  }
  const double share = 100.0 * static_cast<double>(total - failed.size()) /
                       static_cast<double>(total);
  out.Add("\n");
  out.AddLine(
      failed.empty() ? Color::kGreen : Color::kRed,
      absl::StrCat(std::lround(failed.empty() ? share : std::min(share, 99.0)),
                   "% tests passed"),
      absl::StrCat(", ", failed.size(), " tests failed out of ", total));
  if (sums_up_labels) PrintLabelTimes(out, results);
  out.Add("\nTotal Test time (real) = ", SecondsText(elapsed), "\n");
  PrintList(out, "did not run", left_out);
  PrintList(out, "FAILED", failed);
}

}  // namespace gtest_parallel::internal
