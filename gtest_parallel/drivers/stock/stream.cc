#include "gtest_parallel/drivers/stock/stream.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

using Kind = StreamEvent::Kind;

// GoogleTest escapes these four alone.
std::string Unescape(absl::string_view text) {
  return absl::StrReplaceAll(
      text, {{"%25", "%"}, {"%3D", "="}, {"%26", "&"}, {"%0A", "\n"}});
}

bool ParsePart(absl::string_view fields, StreamEvent& event) {
  std::vector<absl::string_view> values =
      absl::StrSplit(fields, absl::MaxSplits('&', 2));
  if (values.size() != 3 || !absl::ConsumePrefix(values.data(), "file=") ||
      !absl::ConsumePrefix(&values[1], "line=") ||
      !absl::ConsumePrefix(&values[2], "message="))
    return false;
  event.place = values[0].empty() ? "unknown file" : Unescape(values[0]);
  if (values[1] != "-1") absl::StrAppend(&event.place, ":", values[1]);
  event.message = Unescape(values[2]);
  return ParseGrouped(values[1]).has_value();
}

// Older versions time by the calendar, and so may send a negative number.
std::optional<std::chrono::milliseconds> ParseElapsed(absl::string_view field) {
  if (!absl::ConsumePrefix(&field, "&elapsed_time=") ||
      !absl::ConsumeSuffix(&field, "ms"))
    return std::nullopt;
  const int count = ParseGrouped(field).value_or(-1);
  if (count < 0) return std::nullopt;
  return std::chrono::milliseconds(count);
}

std::optional<StreamEvent> Parse(absl::string_view line) {
  static constexpr std::array<std::pair<absl::string_view, Kind>, 8> kStarts = {
      {{"TestStart&name=", Kind::kTestStart},
       {"TestEnd&passed=", Kind::kTestEnd},
       {"TestPartResult&", Kind::kPart},
       {"TestCaseStart&name=", Kind::kSuiteStart},
       {"TestCaseEnd&passed=", Kind::kSuiteEnd},
       {"TestIterationStart&", Kind::kIterationStart},
       {"TestIterationEnd&passed=", Kind::kIterationEnd},
       {"TestProgramEnd&passed=", Kind::kProgramEnd}}};

  StreamEvent event;
  if (absl::StartsWith(line, "gtest_streaming_protocol_version=1."))
    return event;
  if (!absl::ConsumePrefix(&line, "event=")) return std::nullopt;
  for (const auto& [start, kind] : kStarts) {
    if (!absl::ConsumePrefix(&line, start)) continue;
    event.kind = kind;
    if (kind == Kind::kPart && !ParsePart(line, event)) return std::nullopt;
    // Names are not escaped, and so take up the rest of the line.
    if (absl::EndsWith(start, "name=")) event.name = std::string(line);
    if (absl::EndsWith(start, "passed=")) {
      event.passed = absl::StartsWith(line, "1");
      event.elapsed = ParseElapsed(absl::ClippedSubstr(line, 1));
    }
    break;
  }
  return event;
}

}  // namespace

std::optional<int> ParseGrouped(absl::string_view text) {
  std::string digits = absl::StartsWith(text, "-") ? "-" : "";
  std::copy_if(text.begin(), text.end(), std::back_inserter(digits),
               absl::ascii_isdigit);
  int number = 0;
  if (!absl::SimpleAtoi(digits, &number)) return std::nullopt;
  return number;
}

std::string& StreamReader::Inbox() {
  searched_ -= consumed_;
  bytes_.erase(0, std::exchange(consumed_, 0));
  return bytes_;
}

std::optional<size_t> StreamReader::SizeOfName(size_t start,
                                               const std::string& line) const {
  const absl::string_view rest = absl::string_view(bytes_).substr(start);
  std::optional<size_t> size;
  bool may_go_on = false;
  for (auto name = names_.lower_bound(line);
       name != names_.end() && absl::StartsWith(*name, line); ++name) {
    if (absl::StartsWith(rest, *name + "\n")) size = name->size();
    may_go_on = may_go_on || absl::StartsWith(*name + "\n", rest);
  }
  return size || may_go_on ? size : line.size();
}

absl::StatusOr<std::optional<StreamEvent>> StreamReader::Next() {
  searched_ = std::min(bytes_.find('\n', searched_), bytes_.size());
  if (searched_ - consumed_ > kMaxFrameBytes)
    return absl::DataLossError(
        absl::StrCat("a line of more than ", kMaxFrameBytes, " bytes"));
  if (searched_ == bytes_.size()) return std::nullopt;
  const absl::string_view line =
      absl::string_view(bytes_).substr(consumed_, searched_ - consumed_);
  std::optional<StreamEvent> event = Parse(line);
  if (event && !names_.empty() &&
      (event->kind == Kind::kTestStart || event->kind == Kind::kSuiteStart)) {
    const size_t start = searched_ - event->name.size();
    const std::optional<size_t> size = SizeOfName(start, event->name);
    if (!size) return std::nullopt;
    event->name = bytes_.substr(start, *size);
    searched_ = start + *size;
  }
  consumed_ = ++searched_;
  if (event) return event;
  return absl::DataLossError(absl::StrCat("a line that is not an event: ",
                                          PrintableLine(line.substr(0, 100))));
}

}  // namespace gtest_parallel::internal
