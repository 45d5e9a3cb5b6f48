#include "gtest_parallel/discovery/ctest/lists.h"

#include <map>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/config/words.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

std::vector<std::string> LinesIfAny(const std::string& path) {
  return absl::StrSplit(os::ReadFile(path, kMaxTextFileBytes).value_or(""),
                        absl::ByAnyChar("\r\n"), absl::SkipEmpty());
}

}  // namespace

absl::StatusOr<std::set<std::string>> ReadEntryNames(
    const std::string& path, const Entries& entries,
    std::vector<std::string>& unknown) {
  const absl::StatusOr<std::string> text =
      os::ReadFile(path, kMaxTextFileBytes);
  if (!text.ok()) return text.status();
  std::set<absl::string_view> known;
  for (const auto& entry : entries) known.insert(entry->name);
  std::set<std::string> names;
  const auto take = [&](absl::string_view line) {
    if (known.count(line) > 0) names.emplace(line);
    return known.count(line) > 0;
  };
  // A name may start with '#' or end with a blank. So lines count first as they
  // stand, as they do for CTest, and only the rest are tidied.
  std::string rest;
  const std::string lines = absl::StrReplaceAll(
      absl::StripPrefix(*text, "\xEF\xBB\xBF"), {{"\r\n", "\n"}, {"\r", "\n"}});
  for (const absl::string_view line : absl::StrSplit(lines, '\n'))
    absl::StrAppend(&rest, take(line) ? "" : line, "\n");
  const absl::Status status = ForEachLine(
      rest, path, [&](absl::string_view line, const std::string& place) {
        if (!take(line))
          unknown.push_back(absl::StrCat("\"", Echo(line), "\", at ", place));
        return absl::OkStatus();
      });
  if (!status.ok()) return status;
  return names;
}

std::string LogFolderOf(const std::string& tree) {
  return tree + "/Testing/Temporary/";
}

std::set<size_t> ReadFailedEntries(const std::string& tree,
                                   const Entries& entries,
                                   const std::vector<size_t>& numbers) {
  std::string newest;
  for (const std::string& path : os::EntriesOf(LogFolderOf(tree))) {
    if (absl::StartsWith(os::BaseName(path), "LastTestsFailed") &&
        (newest.empty() || os::IsNewer(path, newest)))
      newest = path;
  }
  const std::vector<std::string> lines = LinesIfAny(newest);
  std::multimap<absl::string_view, size_t> by_name;
  std::map<size_t, size_t> by_number;
  std::set<size_t> failed;
  for (size_t index = 0; index < entries.size(); ++index) {
    by_name.emplace(entries[index]->name, index);
    by_number.emplace(numbers[index], index);
    if (lines.empty()) failed.insert(index);
  }
  for (const std::string& line : lines) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(line, absl::MaxSplits(':', 1));
    size_t number = 0;
    if (!absl::SimpleAtoi(parts.first, &number)) continue;
    // CTest goes by the number alone, which a new entry or -E shifts.
    const auto numbered = by_number.find(number);
    auto [named, end] = by_name.equal_range(parts.second);
    if (numbered != by_number.end() &&
        (named == end || entries[numbered->second]->name == parts.second)) {
      failed.insert(numbered->second);
    } else {
      for (; named != end; ++named) failed.insert(named->second);
    }
  }
  return failed;
}

std::string CheckpointOf(const std::string& tree) {
  return LogFolderOf(tree) + "CTestCheckpoint.txt";
}

std::set<size_t> ReadCheckpoint(const std::string& tree) {
  std::set<size_t> numbers;
  for (const std::string& line : LinesIfAny(CheckpointOf(tree))) {
    if (size_t number = 0; absl::SimpleAtoi(line, &number))
      numbers.insert(number);
  }
  return numbers;
}

}  // namespace gtest_parallel::internal
