#include "gtest_parallel/drivers/command/judge.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/config/resources.h"
#include "gtest_parallel/discovery/ctest/regex.h"

namespace gtest_parallel::internal {

bool ReadsOutput(const EntryProperties& properties) {
  return !properties.pass_regular_expression.empty() ||
         !properties.fail_regular_expression.empty() ||
         !properties.skip_regular_expression.empty();
}

std::optional<std::string> FirstFound(const std::vector<std::string>& patterns,
                                      absl::string_view text) {
  for (const std::string& pattern : patterns) {
    if (CmakeRegex(pattern).IsFoundIn(text)) return pattern;
  }
  return std::nullopt;
}

Ruling JudgeExit(const EntryProperties& properties, int code,
                 absl::string_view output) {
  // CTest reads lines, and ends each with a newline.
  std::string text = absl::StrReplaceAll(output, {{"\r\n", "\n"}});
  if (!text.empty() && text.back() != '\n') text += '\n';
  const std::string exited = absl::StrCat(kExitedOpening, code);
  if (const std::string& file = properties.generated_resource_spec_file;
      !file.empty()) {
    if (const absl::Status read = ReadResourceFile(file).status(); !read.ok())
      return {
          Outcome::kFailed,
          absl::StrCat(
              exited, ", and its GENERATED_RESOURCE_SPEC_FILE cannot be used: ",
              read.message())};
  }
  if (code == properties.skip_return_code)
    return {Outcome::kSkipped, exited + ", its SKIP_RETURN_CODE"};
  if (const auto found = FirstFound(properties.skip_regular_expression, text))
    return {Outcome::kSkipped,
            "the output matches its SKIP_REGULAR_EXPRESSION " + *found};

  const std::vector<std::string>& wanted = properties.pass_regular_expression;
  std::string fault;
  if (const auto found = FirstFound(properties.fail_regular_expression, text)) {
    fault = "the output matches its FAIL_REGULAR_EXPRESSION " + *found;
  } else if (!wanted.empty() && !FirstFound(wanted, text)) {
    fault = "the output does not match its PASS_REGULAR_EXPRESSION " +
            absl::StrJoin(wanted, " or ");
  } else if (wanted.empty() && code != 0) {
    fault = exited;
  }
  if (fault.empty() != properties.will_fail) return {};
  return {Outcome::kFailed,
          properties.will_fail
              ? "the program passed, and its entry has WILL_FAIL"
              : fault};
}

}  // namespace gtest_parallel::internal
