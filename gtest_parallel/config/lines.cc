#include "gtest_parallel/config/lines.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/config/words.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {

absl::Status ForEachLine(absl::string_view text, absl::string_view file_name,
                         const LineVisitor& visit) {
  const std::string name = PrintableLine(file_name);
  if (absl::StrContains(text, '\0')) {
    return BadInput(name,
                    "the file holds NUL bytes, so it is UTF-16 or not text; "
                    "save it as UTF-8");
  }
  const char line_end = absl::StrContains(text, '\n') ? '\n' : '\r';
  size_t number = 0;
  for (absl::string_view line : absl::StrSplit(text, line_end)) {
    ++number;
    line = StripBlanks(line);
    if (line.empty() || line.front() == '#') continue;
    absl::Status status = visit(line, absl::StrCat(name, ":", number));
    if (!status.ok()) return status;
  }
  return absl::OkStatus();
}

}  // namespace gtest_parallel::internal
