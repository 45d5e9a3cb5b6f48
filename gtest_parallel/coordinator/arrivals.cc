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
  for (BinaryId binary = 0; binary < session.record().catalog.binaries.size();
       ++binary)
    DismissIfNotNeeded(binary);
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
                     return test.selection == Selection::kSelected;
                   })))
    return;
  if (session_.job().tree) return standby->Dismiss();
  standby->Dismiss(
      [&run = run_, &target](const ExitStatus& status, const os::LogFile& log) {
        if (status.ok() || status.code == kExitSkipped) return;
        Finding finding;
        finding.error = "the listing died: " + status.Describe();
        finding.output =
            log.Read(0, std::min<uint64_t>(log.Size(), 2 * kOutputEdgeBytes));
        run.ledger().AddError(ErrorOf(finding, target));
      });
}

void Arrivals::AddNext() {
  Job& job = session_.job();
  const RunRecord& record = session_.record();
  const auto binary = static_cast<BinaryId>(record.catalog.binaries.size());
  const size_t known_errors = job.errors.size();
  Collection collection = CollectTarget(listing_, binary, job);
  if (!collection.status.ok()) {
    has_bad_input_ = true;
    job.errors.push_back(FailureInCollection(
        job.targets[binary].name, std::string(collection.status.message())));
    job.errors.back().kind = RunError::Kind::kWorkerError;
  }
  const std::vector<std::string> warnings =
      session_.Add(std::move(collection.catalog));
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
  const RunRecord& record = session_.record();
  while (record.unlisted > 0 &&
         record.catalog.binaries.size() < listing_.Done())
    AddNext();
  run_.SetCpusAside(record.unlisted > 0 ? listing_.Busy() : 0);
}

std::optional<Duration> Arrivals::Advance(std::vector<int>& descriptors) {
  const RunRecord& record = session_.record();
  const Duration now = session_.clock().Now().active;
  if (record.unlisted > 0) {
    if (os::EndWasRequested()) return Duration();
    listing_.Begin(run_.FreeCpus());
    run_.SetCpusAside(listing_.Busy());
  }
  if (listing_.Busy() == 0) return std::nullopt;
  // Until then, the run has had enough else to do.
  if (run_.ledger().Unsettled() > 0)
    next_note_ = std::max(next_note_, now + kUntilWaitIsNoted);
  if (record.unlisted > 0 && now >= next_note_) {
    session_.reporter().Noticed(absl::StrCat(
        "listing tests: waiting for ",
        PrintableLine(
            session_.job().targets[record.catalog.binaries.size()].name)));
    next_note_ = 2 * now;
  }
  return listing_.AddDescriptors(descriptors) - now;
}

}  // namespace gtest_parallel::internal
