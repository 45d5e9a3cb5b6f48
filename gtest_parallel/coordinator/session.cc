#include "gtest_parallel/coordinator/session.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/explain.h"
#include "gtest_parallel/coordinator/process_pool.h"
#include "gtest_parallel/coordinator/reporters.h"
#include "gtest_parallel/coordinator/trials.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/signals.h"
#include "gtest_parallel/os/terminal.h"

namespace gtest_parallel::internal {

Session::Session(Job job)
    : job_(std::move(job)),
      record_(OpenRecord(job_)),
      history_(History::Load(record_.catalog, job_.settings, job_.variables)) {}

absl::StatusOr<std::unique_ptr<Session>> Session::Open(Job job, bool in_process,
                                                       Remarks remarks) {
  if (job.settings.launch == Launch::kFork && !os::CanForkWorkers()) {
    job.settings.launch = Launch::kExec;
    remarks.warnings.emplace_back(
        "--parallel_launch=fork needs Linux; workers are started by exec "
        "instead");
  }
  if (in_process && job.settings.diagnose)
    remarks.notes.emplace_back("--parallel_diagnose does not apply in process");
  std::unique_ptr<Session> session(new Session(std::move(job)));
  const Job& own = session->job_;
  session->remarks_ = std::move(remarks);
  absl::StatusOr<Plan> plan = MakePlan(own, session->history_, in_process,
                                       session->record_, session->remarks_);
  if (!plan.ok()) return plan.status();
  session->plan_ = *std::move(plan);

  session->plan_.keep_passed =
      own.outputs.HasReports() || own.settings.diagnose;

  absl::StatusOr<std::unique_ptr<Reporter>> reporter =
      OpenReporters(own.settings, own.flags, in_process);
  if (!reporter.ok()) return reporter.status();
  session->reporter_ = *std::move(reporter);
  return session;
}

std::unique_ptr<Run> Session::Begin(Pool& pool) {
  job_.outputs.Begin();
  auto run = std::make_unique<Run>(record_, plan_, pool, *reporter_);
  for (const std::string& note : remarks_.notes) reporter_->Noticed(note);
  for (const std::string& warning : remarks_.warnings)
    run->ledger().Warn(warning);
  for (const RunError& error : job_.errors) run->ledger().AddError(error);
  return run;
}

int Session::Finish() {
  const int signal = os::EndSignal();
  if (signal != 0) record_.interrupted_by = os::SignalName(signal);
  record_.status = Judge(record_);
  job_.outputs.Finish(record_);
  // History is only a hint. Its loss is worth a word only if the user named a
  // file.
  const absl::Status saved = history_.Save(record_);
  if (!saved.ok() && !job_.settings.history.empty())
    reporter_->Noticed(absl::StrCat("history is not saved: ", saved.message()));
  reporter_->RunFinished(record_);
  if (signal != 0) os::DieBySignal(signal);
  // As the stock main's status would be.
  const bool is_skip =
      record_.status == RunStatus::kPassed && record_.says_skipped &&
      job_.open_foreign_link &&
      record_.counts[Verdict::kSkipped] == record_.counts.selected;
  return is_skip ? kExitSkipped : ExitCode(record_.status);
}

int RunWorkers(Session& session, os::SignalWatch& signals) {
  const Settings& settings = session.job().settings;
  {
    ProcessPool pool(
        session.job(), session.record(),
        {session.plan().workers, session.job().outputs.logs_folder(),
         settings.console == ConsoleKind::kLive},
        signals, session.clock());
    const std::unique_ptr<Run> run = session.Begin(pool);
    pool.Drive(*run, session.reporter());
    run->Close(session.clock().Now());
    if (settings.diagnose && !os::EndWasRequested())
      Diagnose(session.record(), session.plan(), pool, session.clock(),
               session.reporter());
  }
  return session.Finish();
}

int PrintExplanation(const Job& job) {
  os::WriteStdout(Explain(job.catalog, job.settings, job.annotations));
  return kExitPassed;
}

int Refuse(const absl::Status& status) {
  os::WriteStderr(absl::StrCat("gtest_parallel: ", status.message(), "\n"));
  return kExitBadInput;
}

}  // namespace gtest_parallel::internal
