#include "gtest_parallel/report/ctest/logs.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace gtest_parallel::internal {
namespace {

constexpr const char* kLogRule =
    "----------------------------------------------------------\n";

}  // namespace

std::string DateText(absl::Time time) {
  return absl::FormatTime("%b %d %H:%M %Z", time, absl::LocalTimeZone());
}

std::string LogStart(absl::Time now) {
  return absl::StrCat("Start testing: ", DateText(now), "\n", kLogRule);
}

std::string LogPart(const CtestResult& result, size_t entries_in_tree) {
  const Entry& entry = *result.entry;
  const absl::Duration elapsed = absl::FromChrono(result.elapsed);
  std::string text;
  for (const char* word : {" Testing: ", " Test: "})
    absl::StrAppend(&text, result.number, "/", entries_in_tree, word,
                    entry.name, "\n");
  absl::StrAppend(
      &text, "Command: \"",
      result.HasStarted() ? absl::StrJoin(entry.command, "\" \"") : "",
      "\"\nDirectory: ", entry.properties->working_directory, "\n\"",
      entry.name,
      "\" start time: ", result.HasStarted() ? DateText(result.started) : "",
      "\nOutput:\n", kLogRule, result.output,
      "<end of output>\nTest time = ", SecondsText(result.elapsed), "\n",
      kLogRule);
  absl::StrAppend(&text, "Test ", result.HasFailed() ? "Fail" : "Pass",
                  result.reason.empty() ? "ed." : " Reason:\n" + result.reason,
                  "\n");
  const auto seconds = absl::ToInt64Seconds(elapsed);
  absl::StrAppend(
      &text, "\"", entry.name,
      "\" end time: ", DateText(result.started + elapsed), "\n\"", entry.name,
      absl::StrFormat("\" time elapsed: %02d:%02d:%02d\n", seconds / 3600,
                      seconds / 60 % 60, seconds % 60),
      kLogRule, "\n");
  return text;
}

std::string LogEnd(absl::Time now) {
  return absl::StrCat("End testing: ", DateText(now), "\n");
}

std::string NumberedNames(const std::vector<const CtestResult*>& results,
                          bool of_failed) {
  std::string text;
  for (const CtestResult* result : results) {
    if (result->status != CtestResult::Status::kPassed &&
        result->HasFailed() == of_failed)
      absl::StrAppend(&text, result->number, ":", result->entry->name, "\n");
  }
  return text;
}

}  // namespace gtest_parallel::internal
