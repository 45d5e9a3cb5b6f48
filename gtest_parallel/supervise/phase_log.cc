#include "gtest_parallel/supervise/phase_log.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {

std::string PhaseLog::Name() const {
  return PhaseName(
      phase_, IsSuitePhase(phase_) ? context_.catalog.suites[suite_].name : "");
}

RunError PhaseLog::NewError(std::string message) const {
  RunError error;
  error.worker = WorkerName(request_.worker);
  error.binary = context_.catalog.binaries[request_.binary].name;
  error.phase = Name();
  if (IsSuitePhase(phase_)) error.suite = suite_;
  error.process = request_.process;
  error.message = std::move(message);
  return error;
}

void PhaseLog::Enter(Phase phase, SuiteId suite, Duration at) {
  Leave(at);
  phase_ = phase;
  suite_ = suite;
  start_ = at;
}

void PhaseLog::Leave(Duration at) {
  if (phase_ != Phase::kBetweenTests) {
    context_.ledger.AddSpan(
        {request_.process, phase_,
         IsSuitePhase(phase_) ? std::optional(suite_) : std::nullopt, start_,
         at});
  }
  if (!transcript_.HasOutput()) return;
  Attempt said;
  transcript_.MoveInto(said);
  context_.pool.Resolve(request_.process, said.output);
  context_.reporter.PhasePrinted(request_.worker, said.output);
  for (const std::string& report : said.sanitizer_reports)
    context_.ledger.Warn(absl::StrCat(Name(), ": ", report));
}

void PhaseLog::Fail(std::string message, Duration at,
                    const std::string& other_name) {
  Attempt said;
  transcript_.MoveInto(said);
  RunError error = NewError(std::move(message));
  if (!other_name.empty()) error.phase = other_name;
  error.output = std::move(said.output);
  error.stacks = context_.pool.Resolve(request_.process, error.output);
  error.sanitizer_reports = std::move(said.sanitizer_reports);
  context_.ledger.AddError(std::move(error));
  Leave(at);
}

}  // namespace gtest_parallel::internal
