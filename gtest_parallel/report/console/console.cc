#include "gtest_parallel/report/console/console.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/terminal.h"

namespace gtest_parallel::internal {
namespace {

// The families of terminals that GoogleTest colours.
bool HasColor(absl::string_view term) {
  static constexpr std::array<absl::string_view, 7> kFamilies = {
      "xterm", "screen", "tmux",     "rxvt-unicode",
      "linux", "cygwin", "alacritty"};
  return std::any_of(
      kFamilies.begin(), kFamilies.end(),
      [&](absl::string_view family) { return absl::StartsWith(term, family); });
}

bool UsesColor(absl::string_view flag, const Screen& screen) {
  const std::string word = absl::AsciiStrToLower(flag);
  if (word == "auto") {
    return screen.terminal && !screen.no_color && HasColor(screen.term);
  }
  return word == "yes" || word == "true" || word == "t" || word == "1";
}

}  // namespace

Screen ThisScreen() {
  return {os::StdoutIsTerminal(), os::GetVariable("TERM").value_or(""),
          os::GetVariable("NO_COLOR").has_value()};
}

Style ChooseStyle(const GoogleTestFlags& flags, const Screen& screen) {
  return {UsesColor(flags.color, screen), screen.terminal, flags.brief,
          flags.print_time, flags.output_format == "json"};
}

ConsoleKind ChooseConsole(const Settings& settings,
                          const GoogleTestFlags& flags, const Screen& screen) {
  if (settings.console != ConsoleKind::kAuto) return settings.console;
  if (settings.entry_names)
    return screen.terminal ? ConsoleKind::kProgress : ConsoleKind::kEntries;
  // IDEs pass --gtest_color, and parse GoogleTest's lines from a terminal.
  return screen.terminal && !flags.color_was_passed ? ConsoleKind::kProgress
                                                    : ConsoleKind::kGtest;
}

bool CanShowLiveLine(const Screen& screen) {
  return screen.terminal && screen.term != "dumb";
}

std::unique_ptr<TextConsole> MakeConsole(const Settings& settings,
                                         const GoogleTestFlags& flags,
                                         bool in_process) {
  const Screen screen = ThisScreen();
  const Style style = ChooseStyle(flags, screen);
  if (in_process) return MakeInProcessConsole(style, os::WriteStdout);
  switch (ChooseConsole(settings, flags, screen)) {
    case ConsoleKind::kProgress:
      return MakeProgressConsole(
          style, os::WriteStdout,
          CanShowLiveLine(screen) ? &os::TerminalColumns : nullptr);
    case ConsoleKind::kLive:
      return MakeLiveConsole(style, os::WriteStdout);
    case ConsoleKind::kEntries:
      return MakeEntriesConsole(style, os::WriteStdout);
    default:
      return MakeGtestConsole(style, os::WriteStdout);
  }
}

}  // namespace gtest_parallel::internal
