#include "gtest_parallel/coordinator/listing.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/coordinator/worker_variables.h"
#include "gtest_parallel/drivers/templates.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/report/console/listing_progress.h"

namespace gtest_parallel::internal {

class Listing::Waiting final : public Work {
 public:
  // Without `targets`, for all its processes to end.
  Waiting(Listing& listing, const std::vector<BinaryId>* targets)
      : listing_(listing),
        targets_(targets),
        progress_(listing.probes_.size()) {}

  std::optional<Duration> Advance(std::vector<int>& descriptors) override {
    listing_.Read();
    while (targets_ != nullptr && next_ < targets_->size() &&
           listing_.ProbeOf((*targets_)[next_]).IsOver())
      ++next_;
    if (targets_ != nullptr ? next_ == targets_->size() : listing_.Busy() == 0)
      return std::nullopt;
    const Job& job = listing_.job_;
    listing_.Begin(listing_.workers_ - listing_.Busy(),
                   [](int /*worker*/) { return false; });
    const Duration now = job.clock.Now().active;
    Duration due = listing_.AddDescriptors(descriptors);
    if (targets_ != nullptr) {
      due = std::min(due, progress_.Show(now, listing_.done_.size(),
                                         job.targets[(*targets_)[next_]].path));
    }
    return due - now;
  }

  void Signal(os::GroupSignal signal) override { listing_.Signal(signal); }

 private:
  Listing& listing_;
  const std::vector<BinaryId>* const targets_;
  size_t next_ = 0;
  ListingProgress progress_;
};

Listing::~Listing() {
  for (const auto& [standby, limit, due] : standbys_) standby->Kill();
}

void Listing::Want(BinaryId target) {
  if (probes_.count(target) > 0) return;
  ProbeOf(target);
  queued_.push_back(target);
}

std::optional<BinaryId> Listing::Oldest() const {
  return running_.empty() ? std::nullopt : std::optional(running_.front());
}

absl::Status Listing::Await(const std::vector<BinaryId>& targets) {
  if (!setting_.folder) {
    absl::StatusOr<RunFolder> folder = RunFolder::Open();
    if (!folder.ok()) return folder.status();
    setting_.folder = std::make_shared<RunFolder>(*std::move(folder));
    setting_.variables = VariablesOfEveryProcess(job_.variables);

    workers_ = WorkersOf(job_);
    setting_.run_variables = RunVariables(job_.run_id, workers_);
  }
  for (const BinaryId target : targets) Want(target);
  Waiting waiting(*this, &targets);
  loop_.Finish(waiting);
  return absl::OkStatus();
}

void Listing::Close() {
  for (const auto& [standby, limit, due] : standbys_) standby->Dismiss();
  Waiting waiting(*this, nullptr);
  loop_.Finish(waiting);
}

bool Listing::HasRoomToStandBy() const {
  uint64_t bytes = 0;
  for (const auto& [standby, limit, due] : standbys_)
    bytes += standby->memory();
  return IsRoomToWait(standbys_.size(), bytes);
}

std::shared_ptr<const os::Descriptor> Listing::Library() const {
  return job_.settings.launch == Launch::kExec ||
                 (job_.settings.explain && job_.flags.list_tests)
             ? nullptr
             : library_;
}

void Listing::Begin(int most, const std::function<bool(int worker)>& is_busy) {
  const auto is_taken = [&](int worker) {
    return is_busy(worker) ||
           std::any_of(running_.begin(), running_.end(), [&](BinaryId other) {
             return ProbeOf(other).worker() == worker;
           });
  };
  for (int worker = 0; most > 0 && !queued_.empty();
       --most, queued_.pop_front()) {
    while (worker + 1 < workers_ && is_taken(worker)) ++worker;
    Target& target = job_.targets[running_.emplace_back(queued_.front())];
    // An earlier entry may have rebuilt it.
    if (!target.identity) target.identity = os::FileIdentity(target.program);
    if (auto standby =
            ProbeOf(queued_.front())
                .Begin(Library(), target.may_stand_by && HasRoomToStandBy(),
                       worker))
      standbys_.push_back(
          {std::move(standby),
           std::min(setting_.timeout, target.policy.entry_limit)});
  }
}

void Listing::Read() {
  if (os::EndWasRequested()) {
    for (const BinaryId target : std::exchange(queued_, {}))
      running_.push_back(target);
    for (const BinaryId target : running_) ProbeOf(target).Abandon();
    for (const auto& [standby, limit, due] : standbys_) {
      if (standby->state() == Standby::State::kLeaving) standby->Kill();
    }
  }
  running_.remove_if([this](BinaryId target) {
    Probe& probe = ProbeOf(target);
    probe.Read();
    if (probe.IsOver()) done_.push_back(target);
    return probe.IsOver();
  });
  TendStandbys();
}

void Listing::TendStandbys() {
  std::vector<Standby*> templates;
  for (auto& [standby, limit, due] : standbys_) {
    if (standby->last_use() > 0) templates.push_back(standby.get());
    if (standby->state() != Standby::State::kLeaving) continue;
    const Duration now = job_.clock.Now().active;
    due = std::min(due, Later(now, limit));
    standby->Read();
    if (now >= due) standby->Signal(os::GroupSignal::kKill);
  }
  // As a rule, the one that has been idle longest serves a binary that is done.
  if (templates.size() > 2 * static_cast<size_t>(workers_)) {
    (*std::min_element(templates.begin(), templates.end(),
                       [](const Standby* a, const Standby* b) {
                         return a->last_use() < b->last_use();
                       }))
        ->Dismiss();
  }
  standbys_.remove_if([](const auto& entry) {
    return entry.standby->state() == Standby::State::kGone;
  });
}

int Listing::Busy() const {
  return static_cast<int>(running_.size()) +
         static_cast<int>(std::count_if(
             standbys_.begin(), standbys_.end(), [](const auto& entry) {
               return entry.standby->state() == Standby::State::kLeaving;
             }));
}

Duration Listing::AddDescriptors(std::vector<int>& descriptors) const {
  Duration due = kNever;
  for (const BinaryId target : running_) {
    const Probe* const probe = &probes_.at(target);
    probe->AddDescriptors(descriptors);
    due = std::min(due, probe->IsOver() ? Duration() : probe->deadline());
  }
  for (const auto& [standby, limit, left_by] : standbys_) {
    if (standby->state() != Standby::State::kLeaving) continue;
    standby->AddDescriptors(descriptors);
    due = std::min(due,
                   left_by == kNever && limit != kNever ? Duration() : left_by);
  }
  return due;
}

void Listing::Signal(os::GroupSignal signal) const {
  for (const BinaryId target : running_) probes_.at(target).Signal(signal);
  for (const auto& [standby, limit, due] : standbys_) standby->Signal(signal);
}

}  // namespace gtest_parallel::internal
