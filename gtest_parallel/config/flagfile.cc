#include "gtest_parallel/config/flagfile.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/config/words.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

constexpr absl::string_view kFlag = "--gtest_flagfile";

bool IsFlagFile(absl::string_view argument) {
  return absl::ConsumePrefix(&argument, kFlag) &&
         (argument.empty() || argument.front() == '=');
}

absl::Status CheckLine(absl::string_view line, absl::string_view place) {
  if (IsFlagFile(line))
    return BadInput(place, "a flag file cannot name another flag file");
  if (!absl::StartsWith(line, "--gtest_") &&
      !absl::StartsWith(line, "--parallel_")) {
    return BadInput(place,
                    absl::StrCat("\"", Echo(line),
                                 "\" is not a --gtest_ or --parallel_ flag"));
  }
  // The second flag would silently become part of the first one's value.
  if (absl::StrContains(line, " --gtest_") ||
      absl::StrContains(line, " --parallel_")) {
    return BadInput(place, "the line holds several flags; write one a line");
  }
  return absl::OkStatus();
}

// A '#' after a blank starts a comment, outside quotes. But "issue #12" may be
// a path or a regular expression.
absl::string_view WithoutComment(absl::string_view line) {
  const bool is_filter = absl::StartsWith(line, "--gtest_filter=");
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"' || line[at] == '\'') {
      const size_t close = line.find(line[at], at + 1);
      if (close != absl::string_view::npos) at = close;
    } else if (line[at] == '#') {
      const absl::string_view before = StripBlanks(line.substr(0, at));
      const absl::string_view after = line.substr(at + 1);
      const bool stands_alone =
          after.empty() || StripBlanks(after).size() < after.size();
      if (before.size() < at && (stands_alone || is_filter)) return before;
    }
  }
  return line;
}

// A flag that was copied from a command line may still have its shell quotes.
std::string Unquoted(absl::string_view flag) {
  const size_t open = flag.find_first_of("'\"");
  const bool quoted = open != absl::string_view::npos &&
                      open == flag.find('=') + 1 &&
                      flag.find(flag[open], open + 1) == flag.size() - 1;
  if (!quoted) return std::string(flag);
  return absl::StrCat(flag.substr(0, open),
                      flag.substr(open + 1, flag.size() - open - 2));
}

absl::Status AppendFlags(absl::string_view argument,
                         std::vector<std::string>& flags) {
  const std::string path(
      absl::StripPrefix(absl::StripPrefix(argument, kFlag), "="));
  if (path.empty())
    return BadInput(kFlag, "it needs a value, as in --gtest_flagfile=FILE");
  const absl::StatusOr<std::string> text =
      os::ReadFile(path, kMaxTextFileBytes);
  if (!text.ok()) return BadInput(kFlag, text.status().message());
  const absl::StatusOr<std::vector<PlacedFlag>> placed =
      ParseFlagFile(*text, path);
  if (!placed.ok()) return placed.status();
  for (const PlacedFlag& line : *placed) flags.push_back(line.flag);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<PlacedFlag>> ParseFlagFile(
    absl::string_view text, absl::string_view file_name) {
  std::vector<PlacedFlag> flags;
  const absl::Status status = ForEachLine(
      text, file_name, [&](absl::string_view line, const std::string& place) {
        line = WithoutComment(line);
        flags.push_back({Unquoted(line), place});
        return CheckLine(line, place);
      });
  if (!status.ok()) return status;
  return flags;
}

absl::Status ExpandFlagFiles(std::vector<std::string>& arguments) {
  const auto end = std::find(arguments.begin(), arguments.end(), "--");
  if (std::none_of(arguments.begin(), end, IsFlagFile)) return absl::OkStatus();
  std::vector<std::string> expanded;
  for (auto argument = arguments.begin(); argument != end; ++argument) {
    if (!IsFlagFile(*argument)) {
      expanded.push_back(*argument);
    } else if (absl::Status status = AppendFlags(*argument, expanded);
               !status.ok()) {
      return status;
    }
  }
  expanded.insert(expanded.end(), end, arguments.end());
  arguments = std::move(expanded);
  return absl::OkStatus();
}

}  // namespace gtest_parallel::internal
