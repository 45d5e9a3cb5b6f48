#include "gtest_parallel/bridge/trace.h"

#include <algorithm>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

constexpr absl::string_view kTraceHeading = "\nGoogle Test trace:\n";
constexpr absl::string_view kStackHeading = "\nStack trace:\n";
constexpr size_t kDeepestTrace = 100;

// What follows "file:line: ", if the line starts an entry.
std::optional<absl::string_view> AfterLocation(absl::string_view line) {
  for (size_t end = line.find(": "); end != absl::string_view::npos;
       end = line.find(": ", end + 1)) {
    size_t digits = end;
    while (digits > 0 &&
           absl::ascii_isdigit(static_cast<unsigned char>(line[digits - 1])))
      --digits;
    if ((digits < end && digits > 1 && line[digits - 1] == ':') ||
        line.substr(0, end) == "unknown file")
      return line.substr(end + 2);
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> TraceOf(absl::string_view message) {
  const size_t heading = message.rfind(kTraceHeading);
  if (heading == absl::string_view::npos) return {};
  message.remove_prefix(heading + kTraceHeading.size());
  message = message.substr(0, message.rfind(kStackHeading));
  // Newer versions end every message with a newline.
  if (absl::EndsWith(message, "\n")) message.remove_suffix(1);

  std::vector<std::string> trace;
  for (const absl::string_view line : absl::StrSplit(message, '\n')) {
    if (const std::optional<absl::string_view> text = AfterLocation(line)) {
      trace.emplace_back(*text);
    } else if (!trace.empty()) {
      absl::StrAppend(&trace.back(), "\n", line);
    }
  }
  std::reverse(trace.begin(), trace.end());
  return trace;
}

Part MakePart(bool is_skip, absl::string_view file, int line,
              absl::string_view message) {
  Part part;
  part.is_skip = is_skip;
  part.file = Abridge(file, kMaxMessageBytes);
  part.line = line;
  part.message = Abridge(message, kMaxMessageBytes);
  part.trace = TraceOf(message);
  part.trace.resize(std::min(part.trace.size(), kDeepestTrace));
  for (std::string& entry : part.trace)
    entry = Abridge(entry, kMaxMessageBytes / kDeepestTrace);
  return part;
}

}  // namespace gtest_parallel::internal
