// Reads what --gtest_stream_result_to sends: a line an event.

#ifndef GTEST_PARALLEL_DRIVERS_STOCK_STREAM_H_
#define GTEST_PARALLEL_DRIVERS_STOCK_STREAM_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

struct StreamEvent {
  enum class Kind : uint8_t {
    kOther,
    kIterationStart,
    kSuiteStart,
    kTestStart,
    kPart,  // A failure, a skip or a SUCCEED(): they stream alike.
    kTestEnd,
    kSuiteEnd,
    kIterationEnd,
    kProgramEnd,
  };

  Kind kind = Kind::kOther;
  std::string name;     // Of what starts.
  bool passed = false;  // Of what ends. False for a skipped test too.
  std::optional<std::chrono::milliseconds> elapsed;  // Of what ends.
  // Of a part.
  std::string place;  // As the printer has it: "a.cc:7", "unknown file".
  std::string message;
};

// A whole number, whose digits the locale of a binary may have grouped.
std::optional<int> ParseGrouped(absl::string_view text);

class StreamReader {
 public:
  // Names are not escaped. So if any holds a newline, it must know them all.
  void Expect(std::set<std::string> names) { names_ = std::move(names); }

  // Where to append bytes as they arrive.
  std::string& Inbox();

  // The next event, if all of its line has arrived.
  absl::StatusOr<std::optional<StreamEvent>> Next();

 private:
  // From the start of a name: its size, unless more must arrive to tell.
  std::optional<size_t> SizeOfName(size_t start, const std::string& line) const;

  std::set<std::string> names_;
  std::string bytes_;
  size_t consumed_ = 0;
  size_t searched_ = 0;  // No newline lies between `consumed_` and this.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STOCK_STREAM_H_
