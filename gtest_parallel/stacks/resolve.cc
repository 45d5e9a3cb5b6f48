#include "gtest_parallel/stacks/resolve.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/stacks/owners.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

// A stack as its process wrote it.
struct Written {
  size_t first_line = 0;  // Of its frames.
  int rank = 0;           // A crash is first, and then the main thread.
  int thread = 0;
  std::vector<Frame> frames;
  std::vector<std::string> addresses;  // In the process.
};

std::vector<Written> ParseStacks(const std::vector<std::string>& lines,
                                 const std::string& folder) {
  static const auto& heading = *new RE2(
      R"(\*\*\* (Crashed; s|S)tack(?: of the main thread| of thread (\d+))?)"
      R"( of process (\d+):)",
      RE2::Latin1);
  static const auto& entry =
      *new RE2(R"(    @ (0x[0-9a-f]+)  (.*?)(?:  \((0x[0-9a-f]+) in (.*)\))?)",
               RE2::Latin1);
  std::vector<Written> stacks;
  for (size_t at = 0; at < lines.size(); ++at) {
    std::string kind;
    std::string thread;
    Written stack;
    if (!absl::StartsWith(lines[at], "*** ") ||
        !RE2::FullMatch(lines[at], heading, &kind, &thread, &stack.thread))
      continue;
    stack.first_line = at + 1;
    const bool is_other =
        !thread.empty() && absl::SimpleAtoi(thread, &stack.thread);
    if (kind == "S") stack.rank = is_other ? 2 : 1;
    Frame frame;
    for (std::string address, offset;
         at + 1 < lines.size() &&
         RE2::FullMatch(lines[at + 1], entry, &address, &frame.function,
                        &offset, &frame.module);
         ++at) {
      if (frame.function == "(unknown)") frame.function.clear();
      if (!absl::SimpleHexAtoi(offset, &frame.address)) frame.address = 0;
      if (absl::StrContains(frame.module, '/'))
        frame.module = std::filesystem::path(folder) / frame.module;
      stack.frames.push_back(frame);
      stack.addresses.push_back(address);
    }
    stacks.push_back(std::move(stack));
  }
  return stacks;
}

void LoadSymbols(const std::vector<Written>& stacks, Symboliser& symboliser) {
  std::map<std::string, std::set<uint64_t>> wanted;
  for (const Written& stack : stacks) {
    for (const Frame& frame : stack.frames) {
      // Those are folded, and that path would name a descriptor of ours.
      if (!IsSystemModule(frame.module) && !frame.module.empty())
        wanted[frame.module].insert(frame.address);
    }
  }
  for (const auto& [module, addresses] : wanted)
    symboliser.Load(module, addresses);
}

// Gives each frame its line and its owner, adds those that are inlined, and
// drops those below the test.
void Expand(Written& stack, Symboliser& symboliser) {
  const std::vector<Frame> written = std::exchange(stack.frames, {});
  const std::vector<std::string> addresses = std::exchange(stack.addresses, {});
  for (size_t at = 0; at < written.size(); ++at) {
    const Frame& raw = written[at];
    std::vector<Frame> found = symboliser.At(raw.module, raw.address);
    if (found.empty()) found.emplace_back();
    if (found.back().function.empty()) found.back().function = raw.function;
    if (at > 0 && IsBelowTests(found.back())) return;
    for (Frame& frame : found) {
      frame.module = raw.module;
      frame.address = raw.address;
      frame.is_users = IsUsers(frame);
      stack.frames.push_back(std::move(frame));
      stack.addresses.push_back(addresses[at]);
    }
  }
}

std::string LineOf(const Frame& frame, const std::string& address) {
  const std::string name =
      frame.function.empty() ? "(unknown)" : frame.function;
  if (!frame.file.empty()) {
    return absl::StrCat("    ", name, " at ", frame.file, ":", frame.line,
                        frame.is_inlined ? " (inlined)" : "");
  }
  return absl::StrCat("    @ ", address, "  ", name,
                      frame.function.empty() && !frame.module.empty()
                          ? absl::StrCat("  (0x", absl::Hex(frame.address),
                                         " in ", frame.module, ")")
                          : "");
}

bool HasLines(const Written& stack) {
  return std::any_of(
      stack.frames.begin(), stack.frames.end(),
      [](const Frame& frame) { return frame.is_users && !frame.file.empty(); });
}

// With `folds`, the user's frames and then one line for the rest.
std::string TextOf(const Written& stack, bool folds) {
  std::vector<std::pair<std::string, size_t>>
      lines;  // With how often in a row.
  size_t folded = 0;
  std::string called;  // By the first of the user's frames.
  for (size_t at = 0; at < stack.frames.size(); ++at) {
    const Frame& frame = stack.frames[at];
    if (folds && !frame.is_users) {
      ++folded;
      if (lines.empty()) called = frame.function;
      continue;
    }
    const std::string line = LineOf(frame, stack.addresses[at]);
    if (lines.empty() || lines.back().first != line)
      lines.emplace_back(line, 0);
    ++lines.back().second;
  }
  std::string text;
  for (const auto& [line, times] : lines) {
    absl::StrAppend(&text, line,
                    times > 1 ? absl::StrCat(" (", times, " times)") : "",
                    "\n");
  }
  if (folded == 0) return text;
  constexpr size_t kLongestName = 100;
  absl::StrAppend(&text, "    and ", Plural(folded, "frame"),
                  " of GoogleTest, gtest_parallel or the standard libraries");
  if (!called.empty() && !lines.empty() && called.size() <= kLongestName)
    absl::StrAppend(&text, "; the first line has called ", called);
  return text + "\n";
}

}  // namespace

std::vector<Stack> ResolveStacks(std::string& output, const std::string& folder,
                                 Symboliser& symboliser) {
  if (!absl::StrContains(output, "\n    @ 0x")) return {};
  std::vector<std::string> lines = absl::StrSplit(output, '\n');
  std::vector<Written> written = ParseStacks(lines, folder);
  if (written.empty()) return {};
  LoadSymbols(written, symboliser);
  std::vector<size_t> ends;
  for (Written& stack : written) {
    ends.push_back(stack.first_line + stack.frames.size());
    Expand(stack, symboliser);
  }

  const bool has_lines = std::any_of(written.begin(), written.end(), HasLines);
  std::string text;
  size_t next = 0;
  for (size_t index = 0; index < written.size(); ++index) {
    for (; next < written[index].first_line; ++next)
      absl::StrAppend(&text, lines[next], "\n");
    text += TextOf(written[index], has_lines);
    next = ends[index];
    // The blank line that ends it.
    if (next < lines.size() && lines[next].empty()) ++next;
  }
  // Only Linux tells the modules, without which nothing more can be had.
  if (const std::vector<Frame>& frames = written.front().frames;
      !has_lines && !frames.empty() && !frames.front().module.empty()) {
    text += symboliser.IsAvailable()
                ? "    For files and lines, build with -g.\n"
                : "    For files and lines, install llvm-symbolizer or "
                  "addr2line, and build with -g.\n";
  }
  lines.erase(lines.begin(), lines.begin() + static_cast<ptrdiff_t>(next));
  output = text + absl::StrJoin(lines, "\n");

  std::stable_sort(
      written.begin(), written.end(),
      [](const Written& a, const Written& b) { return a.rank < b.rank; });
  std::vector<Stack> stacks;
  stacks.reserve(written.size());
  for (Written& stack : written)
    stacks.push_back({stack.thread, std::move(stack.frames)});
  return stacks;
}

}  // namespace gtest_parallel::internal
