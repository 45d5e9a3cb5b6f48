#include "gtest_parallel/coordinator/debugging.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/coordinator/process_pool.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/drivers/debugger_driver.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/order.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/program.h"
#include "gtest_parallel/os/signals.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/report/console/github.h"
#include "gtest_parallel/supervise/run.h"

namespace gtest_parallel::internal {
namespace {

constexpr size_t kMostCandidatesNamed = 5;

absl::Status CannotDebug(absl::string_view cause) {
  return absl::InvalidArgumentError(
      absl::StrCat("--parallel_debug: ", PrintableLine(cause)));
}

void SayOfDebugging(absl::string_view line) {
  os::WriteStdout(
      AsLogText(absl::StrCat("[  DEBUG   ] ", PrintableLine(line), "\n")));
}

absl::StatusOr<std::vector<std::string>> FindDebugger(
    const Settings& settings) {
  // With nothing to read, gdb runs nothing and exits with 0. A variable that
  // someone has left set must not turn a run in CI green that way.
  if (!absl::StartsWith(settings.debugger.source, "--") &&
      !os::StdinIsTerminal()) {
    return absl::InvalidArgumentError(
        absl::StrCat(settings.debugger.source,
                     " asks for a debugger, and there is no terminal; if that "
                     "is meant, put --parallel_debug on the command line"));
  }
  std::vector<std::string> words = settings.debugger.value;
  std::string& name = words.front();
  const std::optional<std::string> path =
      absl::StrContains(name, '/') ? name : os::FindInPath(name);
  if (!path) {
    return CannotDebug(
        absl::StrCat(name,
                     " is not on PATH; install it, or name another, as in "
                     "--parallel_debug='lldb --'"));
  }
  if (absl::Status found = os::FindProgram(*path).status(); !found.ok())
    return CannotDebug(found.message());
  name = os::AbsolutePath(*path);
  return words;
}

struct DebuggedTests {
  std::vector<TestId> own;       // Of the one process. The last stands for all.
  std::vector<TestId> fixtures;  // The entries that are run for its sake.
};

absl::StatusOr<DebuggedTests> ChooseDebugged(const Catalog& catalog,
                                             const Plan& plan) {
  if (plan.order) return DebuggedTests{*plan.order, {}};  // A replay's.
  std::vector<TestId> selected;
  std::set<BinaryId> fixtures;
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    if (catalog.tests[test].selection != Selection::kSelected) continue;
    selected.push_back(test);
    const BinaryPolicy& policy = plan.For(catalog.SuiteOf(test).binary);
    fixtures.insert(policy.set_ups.begin(), policy.set_ups.end());
    fixtures.insert(policy.clean_ups.begin(), policy.clean_ups.end());
  }
  DebuggedTests tests;
  std::vector<std::string> names;
  std::set<const Entry*> entries;
  for (const TestId test : selected) {
    const Entry* const entry = catalog.tests[test].entry.get();
    if (fixtures.count(catalog.SuiteOf(test).binary) > 0) {
      tests.fixtures.push_back(test);
      continue;
    }
    tests.own.push_back(test);
    if (entry == nullptr || entries.insert(entry).second)
      names.push_back(entry == nullptr ? catalog.FullName(test) : entry->name);
  }
  if (names.size() == 1) return tests;
  if (names.empty()) return CannotDebug("no test is selected");
  const size_t count = names.size();
  names.resize(std::min(count, kMostCandidatesNamed));
  return CannotDebug(
      absl::StrCat(count, entries.empty() ? " tests" : " entries",
                   " are selected (", absl::StrJoin(names, ", "),
                   count > names.size() ? ", ..." : "", "); choose one with ",
                   entries.empty() ? "" : "-R or ", "--gtest_filter"));
}

// Those of an entry's tests that are wanted, or none if all of them are.
std::vector<TestId> WantedInside(const Catalog& catalog, TestId subject) {
  std::vector<TestId> wanted;
  bool is_narrowed = false;
  for (auto [id, end] = catalog.TestsOf(catalog.SuiteOf(subject).binary);
       id < end; ++id) {
    const Test& test = catalog.tests[id];
    if (test.entry != catalog.tests[subject].entry || test.way == Way::kAsEntry)
      continue;
    if (test.way == Way::kInsideEntry ||
        test.selection == Selection::kSelected) {
      wanted.push_back(id);
    } else {
      is_narrowed |= test.selection == Selection::kExcluded;
    }
  }
  return is_narrowed ? wanted : std::vector<TestId>();
}

// With these, the binary does in one process what the run would have it do.
std::vector<std::string> FlagsToDebug(const Job& job, const RunRecord& record,
                                      const std::vector<TestId>& tests) {
  const Catalog& catalog = record.catalog;
  const Test& subject = catalog.tests[tests.back()];
  const BinaryId binary = catalog.SuiteOf(tests.back()).binary;
  const Abilities& abilities = catalog.binaries[binary].abilities;
  if (!abilities.takes_filter) return {};
  const Target& target = job.targets[binary];
  std::vector<std::string> flags =
      subject.entry ? target.entry_flags : target.gtest_flags;
  if (!abilities.is_stock) flags.emplace_back("--parallel_in_process");
  if (!job.settings.replay.empty())
    flags.emplace_back("--gtest_also_run_disabled_tests");
  if (!job.settings.replay.empty() && subject.way != Way::kAsEntry) {
    for (std::string& flag : FlagsToRunInOrder(catalog, tests))
      flags.push_back(std::move(flag));
    return flags;
  }
  const std::vector<TestId> wanted =
      subject.entry ? WantedInside(catalog, tests.back()) : tests;
  if (!wanted.empty())
    flags.push_back("--gtest_filter=" + ExactFilter(catalog, wanted));
  if (record.repeat != 1)
    flags.push_back(absl::StrCat("--gtest_repeat=", record.repeat));
  return flags;
}

// Leaves the fixtures as they are, and of the subject's policy only what it
// needs in order to run.
void PlanToDebug(const DebuggedTests& tests, RunRecord& record, Plan& plan) {
  const TestId subject = tests.own.back();
  Policies& policies = plan.policies;
  Policy policy;
  policy.equipment = policies.For(subject).equipment;
  policy.refusal = policies.For(subject).refusal;
  policy.locks = policies.For(subject).locks;
  policies.by_test.resize(record.catalog.tests.size());
  policies.by_test[subject] = static_cast<uint32_t>(policies.distinct.size());
  policies.distinct.push_back(std::move(policy));

  const BinaryId id = record.catalog.SuiteOf(subject).binary;
  if (plan.HasOrder()) plan.binaries[id].entry_limit = kNever;
  plan.order = tests.fixtures;
  plan.order->push_back(subject);
  plan.workers = 1;
  plan.fail_fast = false;
  plan.keep_temp = KeepTemp::kNone;
  plan.run_timeout = plan.setup_timeout = kNever;
  record.repeat = 1;
  record.shuffled = false;
  // A binary with our main calls its hooks itself, in the debugged process.
  Binary& binary = record.catalog.binaries[id];
  binary.abilities = kCommand;
  binary.has_provision_hook = binary.has_down_hook = false;
}

// Tells of the fixtures' entries, and of what keeps the debugger from starting.
class DebuggingReporter final : public Reporter {
 public:
  DebuggingReporter(const Catalog& catalog, TestId subject)
      : catalog_(catalog), subject_(subject) {}

  void TestStarted(int /*worker*/, TestId test) override {
    if (test != subject_ && catalog_.tests[test].way == Way::kAsEntry)
      SayOfDebugging("running the fixture's " +
                     catalog_.tests[test].entry->name);
  }

  void TestSettled(const TestResult& result, bool /*new_attempt*/) override {
    if (!FailsRun(result.verdict, false) || os::EndWasRequested()) return;
    std::string cause = result.reason;
    if (!result.attempts.empty()) {
      const Attempt& attempt = result.attempts.back();
      std::string text = attempt.output;
      for (const Part& part : attempt.parts) text += FormatPart(part);
      os::WriteStdout(AsLogText(Printable(text)));
      cause = attempt.cause;
    }
    SayOfDebugging(absl::StrCat(catalog_.FullName(result.test), ": ",
                                Name(result.verdict), cause.empty() ? "" : ": ",
                                cause));
  }

  void ErrorRecorded(const RunError& error) override {
    if (!os::EndWasRequested()) SayOfDebugging(error.message);
  }
  void Warned(absl::string_view line) override { SayOfDebugging(line); }

 private:
  const Catalog& catalog_;
  const TestId subject_;
};

void AnnounceDebugger(const os::Command& command) {
  SayOfDebugging(
      absl::StrCat(absl::StrJoin(command.arguments, " ",
                                 [](std::string* out, const std::string& word) {
                                   out->append(ShellWord(word));
                                 }),
                   command.folder.empty() ? "" : ", in ", command.folder));
}

}  // namespace

int Debug(Job& job, EventLoop& loop) {
  if (os::EndWasRequested()) os::DieBySignal(os::EndSignal());
  absl::StatusOr<std::vector<std::string>> debugger =
      FindDebugger(job.settings);
  if (!debugger.ok()) return Refuse(debugger.status());
  RunRecord record = OpenRecord(job);
  Notes notes;
  absl::StatusOr<Plan> plan =
      MakePlan(job,
               History::Load(record.catalog.binaries, job.settings,
                             job.variables, job.folder),
               RuleMatcher(job.settings),
               /*in_process=*/false, record, notes);
  if (!plan.ok()) return Refuse(plan.status());
  for (const RunError& error : job.errors) SayOfDebugging(error.message);
  for (const auto* lines : {&notes.lines, &notes.warnings})
    std::for_each(lines->begin(), lines->end(), SayOfDebugging);
  const absl::StatusOr<DebuggedTests> tests =
      ChooseDebugged(record.catalog, *plan);
  if (!tests.ok()) return Refuse(tests.status());

  const TestId subject = tests->own.back();
  Debugging debugging = {
      record.catalog.SuiteOf(subject).binary, *std::move(debugger),
      record.catalog.tests[subject].entry.get(),
      FlagsToDebug(job, record, tests->own), AnnounceDebugger};
  job.targets[debugging.binary].driver = job.entry_driver =
      MakeDebuggerDriver(debugging, job.entry_driver);
  PlanToDebug(*tests, record, *plan);
  {
    ProcessPool pool(job, record, {}, nullptr, loop, job.clock);
    DebuggingReporter reporter(record.catalog, subject);
    Run run(record, *plan, pool, reporter);
    pool.Drive(run, reporter);
    run.Close(job.clock.Now());
  }
  if (os::EndWasRequested()) os::DieBySignal(os::EndSignal());
  const absl::StatusOr<os::WaitStatus>& end = debugging.end;
  if (absl::IsCancelled(end.status()))
    return std::max<int>(ExitCode(record.status), kExitFailed);
  if (!end.ok()) return Refuse(CannotDebug(end.status().message()));
  if (end->signal != 0) return 128 + end->signal;  // As a shell has it.
  return end->code != 0 ? end->code : ExitCode(record.status);
}

}  // namespace gtest_parallel::internal
