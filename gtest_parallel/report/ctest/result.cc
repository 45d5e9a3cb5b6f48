#include "gtest_parallel/report/ctest/result.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {
namespace {

struct SignalWords {
  absl::string_view signal;
  absl::string_view status;
  absl::string_view kind;  // CTest has one for only some signals.
};

constexpr std::array<SignalWords, 8> kSignalWords = {{
    {"SIGSEGV", "SEGFAULT", "SegFault"},
    {"SIGILL", "ILLEGAL", "Illegal"},
    {"SIGINT", "INTERRUPT", "Interrupt"},
    {"SIGFPE", "NUMERICAL", "Numerical"},
    {"SIGBUS", "Bus error", ""},
    {"SIGABRT", "Subprocess aborted", ""},
    {"SIGKILL", "Subprocess killed", ""},
    {"SIGTERM", "Subprocess terminated", ""},
}};

SignalWords WordsOfSignal(const std::string& signal) {
  for (const SignalWords& words : kSignalWords) {
    if (words.signal == signal) return words;
  }
  return {signal, signal, ""};
}

}  // namespace

std::string StatusText(const CtestResult& result) {
  constexpr std::array<const char*, 6> kTexts = {
      "Completed", "Skipped", "Disabled", "Not Run", "Failed", "Timeout"};
  return result.status == CtestResult::Status::kException
             ? std::string(WordsOfSignal(result.signal).status)
             : kTexts[static_cast<size_t>(result.status)];
}

std::string OutcomeText(const CtestResult& result) {
  switch (result.status) {
    case CtestResult::Status::kPassed:
      return "   Passed  ";
    case CtestResult::Status::kDisabled:
      return "***Not Run (Disabled) ";
    case CtestResult::Status::kFailed:
      return "***Failed  " + result.reason;
    case CtestResult::Status::kException: {
      const SignalWords words = WordsOfSignal(result.signal);
      return absl::StrCat(words.kind.empty() ? words.status : "",
                          "***Exception: ", words.kind);
    }
    default:
      return absl::StrCat("***", StatusText(result), " ");
  }
}

std::string CommandText(const Entry& entry) {
  std::string text;
  for (const std::string& word : entry.command) {
    text += text.empty() ? absl::StrReplaceAll(word, {{" ", "\\ "}})
                         : absl::StrCat(" \"", word, "\"");
  }
  return text;
}

std::string SecondsText(Duration time) {
  return absl::StrFormat("%6.2f sec", ToSeconds(time));
}

}  // namespace gtest_parallel::internal
