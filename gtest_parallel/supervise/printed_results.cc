#include "gtest_parallel/supervise/printed_results.h"

#include <chrono>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/text.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

PrintedResult ReadSection(absl::string_view name, absl::string_view text) {
  static const auto& time = *new RE2(R"(\A[^\n]*\((\d+) ms\)(?:\n|\z))");
  static const auto& failure = *new RE2(R"((?m)^(.+):(\d+): Failure$)");
  PrintedResult result;
  for (const auto& [tag, outcome] :
       {std::pair("[  FAILED  ] ", Outcome::kFailed),
        std::pair("[  SKIPPED ] ", Outcome::kSkipped),
        std::pair("[       OK ] ", Outcome::kPassed)}) {
    // The last section also has the summary, which names tests again.
    const size_t at = text.find(absl::StrCat(tag, name));
    if (at == absl::string_view::npos) continue;
    const absl::string_view line = text.substr(at, text.find('\n', at) - at);
    if (int count = 0; RE2::PartialMatch(std::string(line), time, &count))
      result.elapsed = std::chrono::milliseconds(count);
    result.outcome = outcome;
    text = text.substr(0, at);
  }
  result.output = std::string(text);
  Part part;
  if (RE2::PartialMatch(result.output, failure, &part.file, &part.line)) {
    part.message = "the first failure in its output is here";
    part.output_position = result.output.size();
    result.parts.push_back(std::move(part));
  }
  return result;
}

}  // namespace

std::map<std::string, PrintedResult> PrintedResults(absl::string_view output) {
  const std::string plain = Printable(output);
  const std::vector<absl::string_view> sections =
      absl::StrSplit(plain, "[ RUN      ] ");
  std::map<std::string, PrintedResult> results;
  for (size_t i = 1; i < sections.size(); ++i) {
    const std::pair<absl::string_view, absl::string_view> section =
        absl::StrSplit(sections[i], absl::MaxSplits('\n', 1));
    results[std::string(section.first)] =
        ReadSection(section.first, section.second);
  }
  return results;
}

}  // namespace gtest_parallel::internal
