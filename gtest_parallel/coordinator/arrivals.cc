#include "gtest_parallel/coordinator/arrivals.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/coordinator/collection.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

constexpr Duration kUntilWaitIsNoted = std::chrono::seconds(5);

}  // namespace

Arrivals::Arrivals(Listing& listing, Session& session, Run& run)
    : listing_(listing),
      session_(session),
      run_(run),
      next_note_(session.clock().Now().active + kUntilWaitIsNoted) {
  const std::vector<Binary>& binaries = session.record().catalog.binaries;
  for (BinaryId binary = 0; binary < binaries.size(); ++binary) {
    if (binaries[binary].is_listed) DismissIfNotNeeded(binary);
  }
  Wake({}, {});
}

// No other process of the binary will show how its exit goes.
void Arrivals::DismissIfNotNeeded(BinaryId binary) {
  const Target& target = session_.job().targets[binary];
  const Catalog& catalog = session_.record().catalog;
  const auto [first, end] = catalog.TestsOf(binary);
  const std::shared_ptr<Standby> standby = target.standby.lock();
  if (!standby ||
      (session_.record().repeat != 0 &&
       std::any_of(catalog.tests.begin() + first, catalog.tests.begin() + end,
                   [](const Test& test) {
                     return test.selection == Selection::kSelected &&
                            test.way == Way::kInWorker;
                   })))
    return;
  if (target.arrange) return standby->Dismiss();
  standby->Dismiss(
      [&run = run_, &target](const ExitStatus& status, const os::LogFile& log) {
        if (status.ok() || status.code == kExitSkipped) return;
        Finding finding;
        finding.error =
            "it died while it was listing its tests: " + status.Describe();
        finding.output =
            log.Read(0, std::min<uint64_t>(log.Size(), 2 * kOutputEdgeBytes));
        run.ledger().AddError(ErrorOf(finding, target));
      });
}

void Arrivals::Add(BinaryId binary) {
  Job& job = session_.job();
  RunRecord& record = session_.record();
  if (record.catalog.binaries[binary].is_listed) return;
  const size_t known_errors = job.errors.size();
  if (const absl::Status status =
          CollectTarget(listing_, binary, job, record.catalog);
      !status.ok()) {
    has_bad_input_ = true;
    job.errors.push_back(FailureInCollection(job.targets[binary].name,
                                             std::string(status.message())));
    job.errors.back().kind = RunError::Kind::kWorkerError;
  }
  const std::vector<std::string> warnings = session_.Add(binary);
  run_.Admit(binary, session_.clock().Now());
  if (record.unlisted == 0) FailIfNothingRuns(record.catalog, job);
  for (const std::string& warning : warnings) run_.ledger().Warn(warning);
  for (size_t error = known_errors; error < job.errors.size(); ++error)
    run_.ledger().AddError(job.errors[error]);
  DismissIfNotNeeded(binary);
  next_note_ = session_.clock().Now().active + kUntilWaitIsNoted;
}

void Arrivals::Wake(const std::vector<int>& /*descriptors*/,
                    const os::Signals& /*signals*/) {
  listing_.Read();
  for (const BinaryId binary : std::exchange(never_to_run_, {})) Add(binary);
  for (const BinaryId binary : listing_.TakeDone()) Add(binary);
  run_.SetCpusAside(listing_.Busy());
}

std::optional<Duration> Arrivals::Advance(std::vector<int>& descriptors) {
  const Duration now = session_.clock().Now().active;
  for (const auto& [binary, will_run] : run_.TakeWanted()) {
    // Entries have names by which to get their verdicts without a listing.
    if (!will_run && session_.job().targets[binary].arrange) {
      never_to_run_.push_back(binary);
    } else {
      listing_.Want(binary);
    }
  }
  if (!never_to_run_.empty() || (os::EndWasRequested() && listing_.HasQueued()))
    return Duration();
  listing_.Begin(run_.FreeCpus(),
                 [this](int worker) { return run_.IsBusy(worker); });
  run_.SetCpusAside(listing_.Busy());
  if (listing_.Busy() == 0) return std::nullopt;
  // Until then, the run has had enough else to do.
  if (run_.ledger().Unsettled() > 0)
    next_note_ = std::max(next_note_, now + kUntilWaitIsNoted);
  if (const std::optional<BinaryId> oldest = listing_.Oldest();
      oldest && now >= next_note_) {
    session_.reporter().Noticed(
        absl::StrCat("listing tests: waiting for ",
                     PrintableLine(session_.job().targets[*oldest].name)));
    next_note_ = 2 * now;
  }
  return listing_.AddDescriptors(descriptors) - now;
}

}  // namespace gtest_parallel::internal
