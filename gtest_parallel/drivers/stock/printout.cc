#include "gtest_parallel/drivers/stock/printout.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kWindowBytes = 64 * kKiB;
constexpr absl::string_view kRunTag = "[ RUN      ] ";
constexpr absl::string_view kFilterNote = "Note: Google Test filter = ";

absl::string_view TagOf(Outcome outcome) {
  return outcome == Outcome::kPassed    ? "[       OK ] "
         : outcome == Outcome::kSkipped ? "[  SKIPPED ] "
                                        : "[  FAILED  ] ";
}

bool IsPrintersLine(absl::string_view line) {
  static constexpr std::array<absl::string_view, 12> kStarts = {
      "[==========] ",
      "[----------] ",
      "[  PASSED  ] ",
      "[  FAILED  ] ",
      "[  SKIPPED ] ",
      "[       OK ] ",
      "[ DISABLED ] ",
      kRunTag,
      kFilterNote,
      "Note: Randomizing tests' orders",
      "Running main() from ",
      "  YOU HAVE "};
  return line.empty() || absl::EndsWith(line, " FAILED TEST") ||
         absl::EndsWith(line, " FAILED TESTS") ||
         absl::EndsWith(line, " FAILED TEST SUITE") ||
         absl::EndsWith(line, " FAILED TEST SUITES") ||
         std::any_of(kStarts.begin(), kStarts.end(),
                     [&](absl::string_view start) {
                       return absl::StartsWith(line, start);
                     });
}

// The summary's lines have the same tags, but no time.
bool StartsOrEndsTest(absl::string_view line) {
  return absl::StartsWith(line, kRunTag) ||
         (absl::StartsWith(line, "[ ") && absl::EndsWith(line, " ms)"));
}

std::string WithoutPrintersLines(absl::string_view text) {
  std::string kept;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!IsPrintersLine(line)) absl::StrAppend(&kept, line, "\n");
  }
  return kept;
}

}  // namespace

absl::string_view Printout::Window(uint64_t at, size_t size) {
  if (at < window_start_ || at + size > window_start_ + window_.size()) {
    window_start_ = at;
    window_ = log_.file().Read(
        at, std::min(log_.file().Size(), at + size + kWindowBytes));
  }
  return absl::string_view(window_).substr(at - window_start_);
}

std::optional<uint64_t> Printout::Find(absl::string_view text, uint64_t from) {
  for (absl::string_view bytes = Window(from, text.size());
       bytes.size() >= text.size(); bytes = Window(from, text.size())) {
    if (const size_t found = FindBytes(bytes, text);
        found != absl::string_view::npos)
      return from + found;
    from += bytes.size() - text.size() + 1;
  }
  return std::nullopt;
}

Excerpt Printout::Take(uint64_t end, uint64_t resume) {
  const uint64_t begin = std::exchange(position_, resume);
  return end > begin ? log_.Read(begin, end) : Excerpt();
}

Excerpt Printout::TakeUpToStart(const std::string& test) {
  const std::string line = absl::StrCat(kRunTag, test, "\n");
  const std::optional<uint64_t> found = Find(line, position_);
  if (!found) return {};
  // The filter may be too long for an excerpt to show where its line starts.
  const uint64_t start = position_;
  const std::optional<uint64_t> note =
      start == 0 ? Find(kFilterNote, 0) : std::nullopt;
  if (!note || *note > *found)
    return WithoutBanners(Take(*found, *found + line.size()));
  const std::string before =
      TextOf(Take(*note, Find("\n", *note).value_or(*found)));
  Excerpt after = Take(*found, *found + line.size());
  after.head.insert(0, before);
  return WithoutBanners(std::move(after));
}

std::optional<Excerpt> Printout::TakeUpToPart(Part& part) {
  part.is_skip = true;
  const std::string as_skip = FormatPart(part);
  part.is_skip = false;
  const std::string as_failure = FormatPart(part);
  const absl::string_view location = absl::string_view(as_skip).substr(
      0, as_skip.size() - part.message.size() - sizeof "Skipped\n");
  for (auto at = Find(location, position_); at; at = Find(location, *at + 1)) {
    // The two are of one length.
    const absl::string_view printed =
        Window(*at, as_skip.size()).substr(0, as_skip.size());
    if (printed != as_skip && printed != as_failure) continue;
    part.is_skip = printed == as_skip;
    return Take(*at, *at + as_skip.size());
  }
  return std::nullopt;
}

std::optional<Excerpt> Printout::TakeUpToResult(const std::string& test,
                                                Outcome outcome) {
  const std::string start = absl::StrCat(TagOf(outcome), test);
  for (auto at = Find(start, position_); at; at = Find(start, *at + 1)) {
    const uint64_t after = *at + start.size();
    const absl::string_view rest = Window(after, 2);
    if (!absl::StartsWith(rest, " (") && !absl::StartsWith(rest, ", "))
      continue;
    constexpr absl::string_view kEnd = " ms)\n";
    const std::optional<uint64_t> end = Find(kEnd, after);
    return Take(*at, end ? *end + kEnd.size() : after);
  }
  return std::nullopt;
}

Excerpt Printout::TakeUpToLeaks() {
  constexpr absl::string_view kError = "ERROR: ";
  const uint64_t size = log_.file().Size();
  for (auto at = Find(kError, position_); at && *at < size;
       at = Find(kError, *at + 1)) {
    const absl::string_view what = Window(*at + kError.size(), kKiB);
    if (!absl::StartsWith(what, "this mock object") &&
        !absl::StartsWith(what, "LeakSanitizer"))
      continue;
    const uint64_t from = *at - std::min<uint64_t>(*at - position_, kKiB);
    // npos + 1 is 0.
    const uint64_t line = from + (log_.file().Read(from, *at).rfind('\n') + 1);
    return Take(line, line);
  }
  return Take(size, size);
}

Excerpt Printout::TakeRest() {
  const uint64_t size = log_.file().Size();
  return Take(size, size);
}

Excerpt WithoutBanners(Excerpt excerpt) {
  excerpt.head = WithoutPrintersLines(excerpt.head);
  excerpt.tail = WithoutPrintersLines(excerpt.tail);
  if (excerpt.head.empty() && excerpt.cut > 0) excerpt.head = "\n";
  return excerpt;
}

std::function<void(absl::string_view)> EchoWithoutPrinter(
    std::function<void(absl::string_view)> echo) {
  return [echo = std::move(echo),
          line = std::string()](absl::string_view bytes) mutable {
    for (size_t end = 0; (end = bytes.find('\n')) != absl::string_view::npos;
         bytes.remove_prefix(end + 1)) {
      line.append(bytes.data(), end);
      if (StartsOrEndsTest(line) || !IsPrintersLine(line)) echo(line + "\n");
      line.clear();
    }
    line.append(bytes.data(), bytes.size());
    if (line.size() <= kWindowBytes) return;
    if (IsPrintersLine(line)) return line.resize(kFilterNote.size());
    echo(std::exchange(line, ""));
  };
}

}  // namespace gtest_parallel::internal
