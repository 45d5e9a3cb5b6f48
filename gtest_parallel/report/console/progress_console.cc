#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/console/failures_console.h"

namespace gtest_parallel::internal {
namespace {

constexpr Duration kRedrawInterval = std::chrono::milliseconds(100);

// The start of valid UTF-8 that is sure to fit. Terminals disagree on which
// characters are wide, so all but ASCII count as two columns.
absl::string_view Fit(absl::string_view line, int columns) {
  for (size_t i = 0; i < line.size(); ++i) {
    const auto byte = static_cast<unsigned char>(line[i]);
    if (byte < 0x80) columns -= 1;
    if (byte >= 0xC0) columns -= 2;
    if (columns < 0) return line.substr(0, i);
  }
  return line;
}

class ProgressConsole final : public FailuresConsole {
 public:
  ProgressConsole(const Style& style, Sink sink, std::function<int()> columns)
      : FailuresConsole(style, std::move(sink)), columns_(std::move(columns)) {}

  void RunStarted(const RunRecord& record) override {
    TextConsole::RunStarted(record);
    CountTests();
  }

  void BinaryAdded(BinaryId /*binary*/) override { CountTests(); }

 private:
  void Refresh(Duration now) override {
    Write();
    if (!columns_ || now < next_draw_) return;
    next_draw_ = now + kRedrawInterval;
    // Some terminals wrap as soon as the last column is written.
    const int room = columns_() - 1;
    std::string line(Fit(LiveLine(now, room), room));
    if (line == shown_) return;
    shown_ = std::move(line);
    sink()(DrawnLive(shown_));
  }

  void CountTests() {
    if (record().repeat > 0 && record().KnowsAllTests())
      total_ =
          catalog().SelectedCount() * static_cast<uint64_t>(record().repeat);
  }

  void Write() override {
    if (!shown_.empty() && !out().text().empty()) {
      sink()(kErase);
      shown_.clear();
    }
    TextConsole::Write();
  }

  // "120/406, 2 failed".
  std::string Tally() const {
    const Counts& counts = record().counts;
    std::string text = total_ > 0 ? absl::StrCat(counts.Settled(), "/", total_)
                                  : absl::StrCat(counts.Settled(), " done");
    const uint64_t failed =
        counts[Verdict::kFailed] + counts[Verdict::kCrashed] +
        counts[Verdict::kTimedOut] + counts[Verdict::kXpassed];
    if (failed > 0) absl::StrAppend(&text, ", ", failed, " failed");
    if (counts[Verdict::kLost] > 0) {
      absl::StrAppend(&text, ", ", counts[Verdict::kLost], " lost");
    }
    if (record().unlisted > 0)
      absl::StrAppend(&text, ", ", record().unlisted, " to list");
    if (!record().errors.empty()) {
      absl::StrAppend(&text, ", ", Plural(record().errors.size(), "error"));
    }
    return text;
  }

  // The longest-running test comes first: it is the one that may hang.
  std::string LiveLine(Duration now, int room) {
    std::vector<std::pair<Duration, TestId>> tests;
    for (auto& [worker, slot] : running()) {
      slot.since = std::min(slot.since, now);
      tests.emplace_back(slot.since, slot.test);
    }
    std::sort(tests.begin(), tests.end());
    std::string line = Tally();
    absl::string_view separator = " | ";
    for (const auto& [since, test] : tests) {
      if (Fit(line, room).size() < line.size()) break;
      absl::StrAppend(&line, std::exchange(separator, ", "),
                      PrintableLine(catalog().FullName(test)));
      if (const auto seconds = (now - since) / std::chrono::seconds(1);
          seconds > 0) {
        absl::StrAppend(&line, " (", seconds, "s)");
      }
    }
    return line;
  }

  std::function<int()> columns_;
  uint64_t total_ = 0;  // 0 if the run is endless, or not all is listed.
  Duration next_draw_{};
  std::string shown_;  // The live line, while it is on the screen.
};

}  // namespace

std::unique_ptr<TextConsole> MakeProgressConsole(const Style& style, Sink sink,
                                                 std::function<int()> columns) {
  return std::make_unique<ProgressConsole>(style, std::move(sink),
                                           std::move(columns));
}

}  // namespace gtest_parallel::internal
