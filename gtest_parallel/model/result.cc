#include "gtest_parallel/model/result.h"

#include <algorithm>
#include <array>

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

constexpr std::array<absl::string_view, 6> kKindNames = {
    "fails_alone",        "flaky",       "order_dependent", "needs_predecessor",
    "only_beside_others", "inconclusive"};

}  // namespace

std::string FormatPart(const Part& part) {
  return absl::StrCat(part.file.empty() ? "unknown file" : part.file,
                      part.line < 0 ? "" : absl::StrCat(":", part.line),
                      part.is_skip ? ": Skipped\n" : ": Failure\n",
                      part.message, "\n");
}

std::string ExitStatus::Describe() const {
  if (!signal.empty()) return absl::StrCat("killed by ", signal);
  if (code) return absl::StrCat("exited with status ", *code);
  return "ended with an unknown status";
}

bool ExitStatus::FitsFailures(int failed_tests,
                              absl::string_view last_words) const {
  constexpr int kMinusOne = 255;
  return (code == 1 || code == kMinusOne || (code == failed_tests && !ok())) &&
         !absl::StrContains(last_words, " leaked mock object");
}

absl::string_view Name(Diagnosis::Kind kind) {
  return kKindNames[static_cast<size_t>(kind)];
}

void SetProperty(Properties& properties, const std::string& key,
                 std::string value) {
  const auto found =
      std::find_if(properties.begin(), properties.end(),
                   [&](const auto& entry) { return entry.first == key; });
  if (found == properties.end()) {
    properties.emplace_back(key, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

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
