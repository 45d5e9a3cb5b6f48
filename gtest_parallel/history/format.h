// The history file's content. It lists only the tests that are slow or failed,
// so that a binary of many quick tests has next to nothing to read and write.

#ifndef GTEST_PARALLEL_HISTORY_FORMAT_H_
#define GTEST_PARALLEL_HISTORY_FORMAT_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

struct TestHistory {
  std::optional<Duration> elapsed;
  bool failed = false;
  // Of a test that failed in a build tree. Its binary's name there depends on
  // the other entries, and its own on what it was heard to be; this one lasts.
  std::string entry = {};
};

// Every name below is spelled as PrintableLine spells it.
struct SuiteHistory {
  std::optional<Duration> overhead;
  std::optional<Duration> quick_mean;  // Stands for the tests not listed.
  std::map<std::string, TestHistory> tests;
};

// No suite has this name. Its overhead is the binary's start-up.
inline constexpr const char* kStartUpKey = "";

using BinaryHistory = std::map<std::string, SuiteHistory>;
using BinaryHistories = std::map<std::string, BinaryHistory>;

// By path: the programs whose entries fail only when they are forked, each with
// the os::FileIdentity that it had then.
using NotForked = std::map<std::string, std::string>;

struct ParsedHistory {
  enum class State : uint8_t {
    kSound,    // An empty file is sound, too.
    kDamaged,  // It bears our mark, but cannot be read.
    kNewer,    // A later version of the format.
    kForeign,  // Nothing says that we wrote it.
  };

  State state = State::kSound;
  BinaryHistories binaries;  // Empty unless the file is sound.
  NotForked not_forked = {};
};

// Accepts any bytes.
ParsedHistory ParseHistory(absl::string_view text);

std::string FormatHistory(const BinaryHistories& binaries,
                          const NotForked& not_forked = {});

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_HISTORY_FORMAT_H_
