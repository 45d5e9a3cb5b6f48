#include "gtest_parallel/programs/tree_outputs.h"

#include <utility>

#include "gtest_parallel/config/values.h"
#include "gtest_parallel/drivers/command/command_driver.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/report/console/console.h"
#include "gtest_parallel/report/console/text_console.h"

namespace gtest_parallel::internal {

absl::StatusOr<TreeOutputs> TreeOutputs::Open(const TreeRequest& request,
                                              bool runs_tests) {
  const CtestOptions& options = request.options;
  TreeOutputs outputs;
  if (runs_tests &&
      (request.is_as_ctest || options.is_dashboard || options.resumes)) {
    const absl::Status opened =
        Assign(CtestFiles::Open(request), outputs.files_);
    if (!opened.ok()) return opened;
  }
  outputs.is_quiet_ = options.is_quiet && options.shown != Shown::kJson;
  outputs.log_ = options.log_file;
  if (outputs.log_.empty()) return outputs;
  absl::Status status = os::ClearForWriting(outputs.log_);
  if (status.ok()) status = os::Append(outputs.log_, "");
  if (!status.ok()) return BadInput("--output-log", status.message());
  return outputs;
}

void TreeOutputs::Log(absl::string_view text) const {
  if (!log_.empty()) logged_.Update(os::Append(log_, text));
}

void TreeOutputs::Print(absl::string_view text) const {
  if (!is_quiet_) os::WriteStdout(text);
  Log(text);
}

void TreeOutputs::Attach(const TreeRequest& request, Job& job) {
  const bool is_as_ctest = request.is_as_ctest;
  job.has_console = !is_quiet_ && !is_as_ctest;
  if (!log_.empty() && !is_as_ctest) {
    const Sink log = [this](absl::string_view text) { Log(text); };
    const ConsoleKind kind = job.settings.console;
    job.reporters.push_back(
        (kind == ConsoleKind::kLive ? MakeLiveConsole
         : kind == ConsoleKind::kGtest
             ? MakeGtestConsole
             : MakeEntriesConsole)(ChooseStyle(job.flags, Screen()), log));
  }
  if (files_) {
    Style style = ChooseStyle(job.flags, ThisScreen());
    style.color &= style.terminal && log_.empty();
    reporter_ = std::make_shared<CtestReporter>(
        request, *std::move(files_), style,
        [this, is_as_ctest](absl::string_view text) {
          if (is_as_ctest) Print(text);
        },
        [this, is_as_ctest](absl::string_view text) {
          if (!is_as_ctest) return;
          if (!is_quiet_) os::WriteStderr(text);
          Log(text);
        });
    job.reporters.push_back(reporter_);
  }
  job.entry_driver =
      MakeCommandDriver(reporter_ ? reporter_->Listener() : EntryListener());
}

absl::Status TreeOutputs::Written() const {
  return reporter_ && logged_.ok() ? reporter_->written() : logged_;
}

}  // namespace gtest_parallel::internal
