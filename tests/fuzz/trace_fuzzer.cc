// The input is a failure's message, and its lines are SCOPED_TRACE messages.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/model/result.h"
#include "tests/fuzz/fuzzing.h"

namespace gtest_parallel::internal {

void Fuzz(absl::string_view input) {
  for (const std::string& entry : TraceOf(input)) {
    Require(input.find(entry) != absl::string_view::npos,
            "an entry is a piece of the message", entry);
  }
  const std::vector<std::string> scopes = absl::StrSplit(input, '\n');
  std::string message = absl::StrCat(input, "\nGoogle Test trace:");
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    absl::StrAppend(&message, "\na.cc:7: ", *scope);
  }
  for (const char* const ending : {"", "\n", "\nStack trace:\n  0x1: f()\n"}) {
    Require(TraceOf(message + ending) == scopes,
            "one-line scopes come back, outermost first", message);
  }
}

}  // namespace gtest_parallel::internal
