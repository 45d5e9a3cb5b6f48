#include "gtest_parallel/coordinator/session.h"

#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/config/explain.h"
#include "gtest_parallel/coordinator/arrivals.h"
#include "gtest_parallel/coordinator/collection.h"
#include "gtest_parallel/coordinator/trials.h"
#include "gtest_parallel/coordinator/unchanged.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/socket.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/report/broadcast.h"
#include "gtest_parallel/report/console/console.h"
#include "gtest_parallel/report/console/github.h"
#include "gtest_parallel/report/console/result_stream.h"

namespace gtest_parallel::internal {
namespace {

// The console, and the result stream if there is one, as one reporter.
absl::StatusOr<std::unique_ptr<Reporter>> OpenReporters(const Job& job,
                                                        bool in_process) {
  const std::string& target = job.flags.stream_result_to;
  if (!job.has_console && target.empty()) return std::make_unique<Reporter>();
  std::unique_ptr<TextConsole> console =
      job.has_console ? MakeConsole(job.settings, job.flags, in_process)
                      : MakeGtestConsole({}, [](absl::string_view) {});
  if (target.empty()) return console;
  const size_t colon = target.find(':');
  absl::StatusOr<os::Descriptor> socket =
      colon == std::string::npos
          ? absl::InvalidArgumentError(
                absl::StrCat(target, " is not HOST:PORT"))
          : os::ConnectTcp(target.substr(0, colon), target.substr(colon + 1));
  if (!socket.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat("--gtest_stream_result_to: ", socket.status().message()));
  }
  const auto send = [shared = std::make_shared<os::Descriptor>(
                         *std::move(socket))](absl::string_view lines) {
    // A listener that has gone, or is slow, is no test's fault.
    const os::Stall stall;
    os::Send(*shared, lines);
  };
  console->AddStream(MakeResultStream(send));
  return console;
}

}  // namespace

Session::Session(Job& job)
    : job_(job),
      record_(OpenRecord(job_)),
      history_(History::Load(record_.catalog.binaries, job_.settings,
                             job_.variables, job_.folder)) {
  record_.not_forked = history_.not_forked();
}

absl::StatusOr<std::unique_ptr<Session>> Session::Open(Job& job,
                                                       bool in_process,
                                                       Notes notes) {
  if (job.settings.launch == Launch::kFork && !os::CanForkWorkers()) {
    notes.warnings.emplace_back(
        "--parallel_launch=fork needs Linux; workers are started by exec "
        "instead");
  }
  if (in_process && job.settings.diagnose)
    notes.lines.emplace_back("--parallel_diagnose does not apply in process");
  std::unique_ptr<Session> session(new Session(job));
  session->notes_ = std::move(notes);
  absl::StatusOr<Plan> plan =
      MakePlan(job, session->history_, session->users_rules_, in_process,
               session->record_, session->notes_);
  if (!plan.ok()) return plan.status();
  session->plan_ = *std::move(plan);
  for (BinaryId binary = 0; binary < job.targets.size(); ++binary)
    session->starts_.Add(session->record_.catalog, binary);

  if (job.unchanged && job.unchanged->MayLeaveOut() && !job.folder.empty()) {
    session->plan_.left_out_of =
        [&own = *session](const std::vector<TestId>& tests) {
          return own.job_.unchanged->LeftOutOf(tests, own.record_.catalog,
                                               own.plan_.policies);
        };
  }
  if (job.unchanged && job.unchanged->Observes()) {
    session->plan_.lacked_privileges =
        [&unchanged = *job.unchanged](const Entry& entry) {
          return unchanged.StopIfUnprivileged(entry);
        };
  }
  session->plan_.keep_passed =
      job.outputs.HasReports() || job.settings.diagnose;

  absl::StatusOr<std::unique_ptr<Reporter>> reporter =
      OpenReporters(job, in_process);
  if (!reporter.ok()) return reporter.status();
  session->reporter_ = Broadcast(*std::move(reporter), job.reporters);
  return session;
}

std::unique_ptr<Run> Session::Begin(Pool& pool) {
  job_.outputs.Begin();
  auto run = std::make_unique<Run>(record_, plan_, pool, *reporter_);
  for (const std::string& note : notes_.lines) reporter_->Noticed(note);
  for (const std::string& warning : notes_.warnings)
    run->ledger().Warn(warning);
  for (const RunError& error : job_.errors) run->ledger().AddError(error);
  return run;
}

std::vector<std::string> Session::Add(BinaryId binary) {
  const size_t said = notes_.lines.size();
  ExtendPlan(job_, history_, users_rules_, binary, record_.catalog, plan_,
             notes_);
  starts_.Add(record_.catalog, binary);
  for (size_t line = said; line < notes_.lines.size(); ++line)
    reporter_->Noticed(notes_.lines[line]);

  Notes notes;
  if (--record_.unlisted == 0)
    WarnOfWhatMatchesNothing(job_, users_rules_, record_, notes);
  return notes.warnings;
}

int Session::Finish() {
  const int signal = os::EndSignal();
  if (signal != 0) record_.interrupted_by = os::SignalName(signal);
  SortByBinary(record_);
  record_.status = Judge(record_);
  DescribeStarts(job_, record_.not_forked, record_.catalog);
  for (std::string hint :
       {HintOnStarts(job_, record_), job_.advise ? job_.advise(record_) : ""}) {
    if (!hint.empty()) record_.hints.push_back(std::move(hint));
  }
  for (const std::string& warning : job_.unchanged
                                        ? job_.unchanged->Finish(record_)
                                        : std::vector<std::string>())
    reporter_->Warned(record_.warnings.emplace_back(warning));
  job_.outputs.Finish(record_);
  // History is only a hint. Its loss is worth a word only if the user named a
  // file.
  const absl::Status saved = history_.Save(record_);
  if (!saved.ok() && !job_.settings.history.empty())
    reporter_->Noticed(absl::StrCat("history is not saved: ", saved.message()));
  if (const absl::Status added = AddJobSummary(record_); !added.ok())
    reporter_->Noticed(added.message());
  reporter_->RunFinished(record_);
  if (signal != 0) os::DieBySignal(signal);
  // As the stock main's status would be.
  const bool is_skip =
      record_.status == RunStatus::kPassed && record_.says_skipped &&
      job_.passes_skip_status &&
      record_.counts[Verdict::kSkipped] == record_.counts.selected;
  return is_skip ? kExitSkipped : ExitCode(record_.status);
}

int RunWorkers(Session& session, EventLoop& loop,
               std::unique_ptr<Listing> listing) {
  const Settings& settings = session.job().settings;
  bool has_bad_input = false;
  {
    ProcessPool pool(
        session.job(), session.record(),
        {session.plan().workers, session.job().outputs.logs_folder(),
         settings.console == ConsoleKind::kLive},
        listing ? listing->folder() : nullptr, loop, session.clock());
    const std::unique_ptr<Run> run = session.Begin(pool);
    if (listing) {
      Arrivals arrivals(*listing, session, *run);
      pool.Drive(*run, session.reporter(), &arrivals);
      listing->Close();
      has_bad_input = arrivals.has_bad_input();
      listing.reset();
    } else {
      pool.Drive(*run, session.reporter());
    }
    run->Close(session.clock().Now());
    for (Target& target : session.job().targets)
      target.writes_entry_reports = false;
    if (settings.diagnose && !os::EndWasRequested())
      Diagnose(session.record(), session.plan(), pool, session.clock(),
               session.reporter());
  }
  const int status = session.Finish();
  return has_bad_input ? kExitBadInput : status;
}

int PrintExplanation(Job& job) {
  const std::vector<Rule> rules = RulesOfTargets(job);
  // The plan selects a balanced shard's tests, and finds the unchanged ones.
  RunRecord record = OpenRecord(job);
  if (Notes notes;
      job.balance || (job.unchanged && job.unchanged->MayLeaveOut())) {
    const absl::StatusOr<Plan> plan =
        MakePlan(job, History(), RuleMatcher(job.settings),
                 /*in_process=*/false, record, notes);
    if (!plan.ok()) return Refuse(plan.status());
  }
  os::WriteStdout(AsLogText(Explain(record.catalog, job.settings, rules) +
                            ExplainStarts(record.catalog) +
                            (job.unchanged ? job.unchanged->Explain() : "")));
  return kExitPassed;
}

int Refuse(const absl::Status& status) {
  os::WriteStderr(
      AsLogText(absl::StrCat("gtest_parallel: ", status.message(), "\n")));
  return kExitBadInput;
}

}  // namespace gtest_parallel::internal
