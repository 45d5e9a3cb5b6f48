#include "gtest_parallel/drivers/stock/printout.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/drivers/stock/stream.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

using LineKind = PrintedLine::Kind;

constexpr uint64_t kLongestLine = 4 * kMiB;
constexpr size_t kLongestEcho = 64 * kKiB;
constexpr size_t kNowhere = absl::string_view::npos;

struct Tag {
  absl::string_view text;
  LineKind kind;
  Outcome outcome = Outcome::kPassed;
};
constexpr std::array<Tag, 12> kTags = {
    {{"[ RUN      ] ", LineKind::kTestStart},
     {"[       OK ] ", LineKind::kResult},
     {"[  FAILED  ] ", LineKind::kResult, Outcome::kFailed},
     {"[  SKIPPED ] ", LineKind::kResult, Outcome::kSkipped},
     {"[----------] ", LineKind::kSuite},
     {"[==========] ", LineKind::kRun},
     {"[  PASSED  ] ", LineKind::kBanner},
     {"[ DISABLED ] ", LineKind::kBanner},
     {"Note: Google Test filter = ", LineKind::kFilter},
     {"Note: This is test shard ", LineKind::kShard},
     {"ERROR: this mock object", LineKind::kLeaks},
     {"ERROR: LeakSanitizer", LineKind::kLeaks}}};

// Output without any of these has no line to parse.
bool MayHoldLines(absl::string_view text) {
  for (const char* sign :
       {"] ", ": Failure", ": Skipped", "Note: ", "ERROR: "}) {
    if (FindBytes(text, sign) != kNowhere) return true;
  }
  return false;
}

// The last one, since a test's unended line may hold another. So may the value
// of a parameter, after it.
const Tag* FindTag(absl::string_view line, size_t& start) {
  const Tag* last = nullptr;
  for (size_t at = 0, end = line.size(); at < end; ++at) {
    if (line[at] != '[' && line[at] != 'N' && line[at] != 'E') continue;
    for (const Tag& tag : kTags) {
      if (!absl::StartsWith(line.substr(at), tag.text)) continue;
      start = at;
      last = &tag;
      end = std::min(line.size(), line.find(", where ", at));
      break;
    }
  }
  return last;
}

absl::string_view WithoutLastColour(absl::string_view text) {
  for (const char* colour :
       {"\x1b[0;31m", "\x1b[0;32m", "\x1b[0;33m", "\x1b[m"})
    absl::ConsumeSuffix(&text, colour);
  return text;
}

bool IsPrintersLine(absl::string_view line) {
  const std::optional<PrintedLine> parsed = ParseLine(line);
  if (parsed && parsed->begin == 0) return parsed->kind < LineKind::kPart;
  for (const char* end : {" FAILED TEST", " FAILED TESTS", " FAILED TEST SUITE",
                          " FAILED TEST SUITES"}) {
    if (absl::EndsWith(line, end)) return true;
  }
  return line.empty() || absl::StartsWith(line, "Running main() from ") ||
         absl::StartsWith(line, "Note: Randomizing tests' orders") ||
         absl::StartsWith(line, "  YOU HAVE ");
}

// The summary's lines have the same tags, but no time.
bool StartsOrEndsTest(absl::string_view line) {
  const std::optional<PrintedLine> parsed = ParseLine(line);
  return parsed && (parsed->kind == LineKind::kTestStart ||
                    (parsed->kind == LineKind::kResult && parsed->elapsed));
}

std::string WithoutPrintersLines(absl::string_view text) {
  std::string kept;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!IsPrintersLine(line)) absl::StrAppend(&kept, line, "\n");
  }
  return kept;
}

}  // namespace

bool PrintedLine::Ends(absl::string_view test) const {
  absl::string_view rest = text;
  return kind == Kind::kResult && absl::ConsumePrefix(&rest, test) &&
         (rest.empty() || absl::StartsWith(rest, ", ") ||
          absl::StartsWith(rest, " ("));
}

std::optional<PrintedLine> ParseLine(absl::string_view line, uint64_t at) {
  PrintedLine parsed = {LineKind::kPart,  at,          at + line.size() + 1, "",
                        Outcome::kFailed, std::nullopt};
  absl::ConsumeSuffix(&line, "\r");
  if (absl::EndsWith(line, ": Skipped")) parsed.outcome = Outcome::kSkipped;
  if (!absl::ConsumeSuffix(&line, ": Skipped") &&
      !absl::ConsumeSuffix(&line, ": Failure")) {
    size_t start = 0;
    const Tag* const tag = FindTag(line, start);
    if (tag == nullptr) return std::nullopt;
    parsed.kind = tag->kind;
    parsed.outcome = tag->outcome;
    if (tag->kind != LineKind::kLeaks)
      parsed.begin += WithoutLastColour(line.substr(0, start)).size();
    line = absl::StripPrefix(line.substr(start + tag->text.size()), "\x1b[m");
    if (const size_t time = line.rfind(" (");
        time != kNowhere &&
        (absl::EndsWith(line, " ms)") || absl::EndsWith(line, " ms total)"))) {
      parsed.elapsed = std::chrono::milliseconds(
          std::max(ParseGrouped(line.substr(time + 2)).value_or(0), 0));
      line = line.substr(0, time);
    }
  }
  parsed.text = std::string(line);
  return parsed;
}

Part PartAt(absl::string_view place, absl::string_view message) {
  const absl::string_view number = place.substr(place.rfind(':') + 1);
  const bool has_line =
      number.size() < place.size() && !number.empty() &&
      absl::ascii_isdigit(static_cast<unsigned char>(number.front()));
  const absl::string_view file =
      has_line ? place.substr(0, place.rfind(':')) : place;
  return MakePart(false, file == "unknown file" ? "" : file,
                  has_line ? ParseGrouped(number).value_or(-1) : -1, message);
}

void Printout::Read(uint64_t size) {
  if (size <= seen_) return;
  for (seen_ = size; parsed_ < size;) {
    const std::string bytes =
        log_.file().Read(parsed_, std::min(size, parsed_ + kLongestLine));
    const absl::string_view lines(bytes.data(), bytes.rfind('\n') + 1);
    if (lines.empty() && bytes.size() < kLongestLine) return;
    for (size_t at = MayHoldLines(lines) ? 0 : lines.size(), end = 0;
         at < lines.size(); at = end + 1) {
      end = lines.find('\n', at);
      if (auto line = ParseLine(lines.substr(at, end - at), parsed_ + at))
        ahead_.push_back(*std::move(line));
    }
    // Only the end of a long line can be the printer's.
    parsed_ += lines.empty() ? kLongestLine / 2 : lines.size();
  }
}

std::optional<PrintedLine> Printout::Next(uint64_t size, bool has_begun) {
  for (Read(size); !ahead_.empty();) {
    PrintedLine line = std::move(ahead_.front());
    ahead_.pop_front();
    if (line.kind == LineKind::kTestStart && running_.empty() && has_begun) {
      if (!absl::StrContains(line.text, '.')) continue;
      running_ = line.text;
    } else if (line.Ends(running_)) {
      running_.clear();
    } else if (!running_.empty() && line.kind != LineKind::kPart) {
      continue;
    }
    return line;
  }
  return std::nullopt;
}

const PrintedLine* Printout::Find(
    const std::function<bool(const PrintedLine&)>& is_wanted) {
  Read(log_.file().Size());
  const auto found = std::find_if(ahead_.begin(), ahead_.end(), is_wanted);
  return found == ahead_.end() ? nullptr : &*found;
}

Excerpt Printout::Take(uint64_t end, uint64_t resume) {
  while (!ahead_.empty() && ahead_.front().begin < resume) ahead_.pop_front();
  Excerpt taken = log_.TakeUpTo(end);
  log_.PassOver(resume);
  return taken;
}

Excerpt Printout::TakeUpToStart(const std::string& test) {
  const PrintedLine* const start = Find([&](const PrintedLine& line) {
    return line.kind == LineKind::kTestStart && line.text == test;
  });
  if (start == nullptr) return {};
  // The filter may be too long for an excerpt to show where its line starts.
  const PrintedLine* const filter = Find([&](const PrintedLine& line) {
    return line.kind == LineKind::kFilter || &line == start;
  });
  const std::string before =
      filter == start ? "" : TextOf(Take(filter->begin, filter->end));
  Excerpt after = Take(start->begin, start->end);
  after.head.insert(0, before);
  return WithoutBanners(std::move(after));
}

std::optional<Excerpt> Printout::TakeUpToPart(absl::string_view place,
                                              absl::string_view message,
                                              bool is_near, bool& is_skip) {
  const std::string lines = absl::StrCat(message, "\n");
  const PrintedLine* const heading = Find([&](const PrintedLine& line) {
    return line.kind == LineKind::kPart
               ? absl::EndsWith(line.text, place) &&
                     log_.file().Read(line.end, line.end + lines.size()) ==
                         lines
               : is_near && line.kind == LineKind::kResult;
  });
  if (heading == nullptr || heading->kind != LineKind::kPart)
    return std::nullopt;
  is_skip = heading->outcome == Outcome::kSkipped;
  return Take(heading->begin + heading->text.size() - place.size(),
              heading->end + lines.size());
}

std::optional<Excerpt> Printout::TakeUpToResult(const std::string& test,
                                                Outcome outcome) {
  const PrintedLine* const result = Find([&](const PrintedLine& line) {
    return line.outcome == outcome && line.Ends(test);
  });
  if (result == nullptr) return std::nullopt;
  uint64_t end = result->end;
  if (!result->elapsed && result->text != test) {
    // Its parameter takes up several lines.
    const std::string last = " ms)\n";
    const size_t at = log_.file().Read(end, end + kMaxMessageBytes).find(last);
    if (at != kNowhere) end += at + last.size();
  }
  return Take(result->begin, end);
}

Excerpt Printout::TakeUpToLeaks() {
  const PrintedLine* const leaks = Find(
      [](const PrintedLine& line) { return line.kind == LineKind::kLeaks; });
  const uint64_t end = leaks == nullptr ? seen_ : leaks->begin;
  return Take(end, end);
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
    for (size_t end = 0; (end = bytes.find('\n')) != kNowhere;
         bytes.remove_prefix(end + 1)) {
      line.append(bytes.data(), end);
      if (!IsPrintersLine(line) || StartsOrEndsTest(line)) echo(line + "\n");
      line.clear();
    }
    line.append(bytes.data(), bytes.size());
    if (line.size() <= kLongestEcho) return;
    if (IsPrintersLine(line)) return line.resize(kKiB);
    echo(std::exchange(line, ""));
  };
}

}  // namespace gtest_parallel::internal
