#ifndef GTEST_PARALLEL_REPORT_CONSOLE_CONSOLE_H_
#define GTEST_PARALLEL_REPORT_CONSOLE_CONSOLE_H_

#include <memory>
#include <string>

#include "gtest_parallel/model/settings.h"
#include "gtest_parallel/report/console/text_console.h"

namespace gtest_parallel::internal {

// The reporter that writes to stdout, summary included. `in_process` says that
// the tests write to the same stdout, and print their own failures.
std::unique_ptr<TextConsole> MakeConsole(const Settings& settings,
                                         const GoogleTestFlags& flags,
                                         bool in_process);

// Where stdout leads.
struct Screen {
  bool terminal = false;
  std::string term;       // TERM
  bool no_color = false;  // NO_COLOR
};

Screen ThisScreen();

Style ChooseStyle(const GoogleTestFlags& flags, const Screen& screen);

// Resolves kAuto.
ConsoleKind ChooseConsole(const Settings& settings,
                          const GoogleTestFlags& flags, const Screen& screen);

bool CanShowLiveLine(const Screen& screen);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_CONSOLE_CONSOLE_H_
