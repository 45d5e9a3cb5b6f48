#include "gtest_parallel/coordinator/listing.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/coordinator/planning.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/report/console/listing_progress.h"

namespace gtest_parallel::internal {
namespace {

// Past these, a binary is listed by a process that then ends.
constexpr uint64_t kMostStandbys = 256;
constexpr uint64_t kMostStandbyBytes = 512 * kMiB;
// Of the descriptors and the processes that we may have, they take one in so
// many.
constexpr uint64_t kShareOfLimits = 8;

}  // namespace

class Listing::Waiting final : public Work {
 public:
  // Without a `count`, for all its processes to end.
  Waiting(Listing& listing, std::optional<size_t> count)
      : listing_(listing), count_(count), progress_(listing.targets_) {}

  std::optional<Duration> Advance(std::vector<int>& descriptors) override {
    listing_.Read();
    if (count_ ? listing_.Done() >= *count_ : listing_.Busy() == 0)
      return std::nullopt;
    const Job& job = listing_.job_;
    listing_.Begin(listing_.workers_ - listing_.Busy());
    const Duration now = job.clock.Now().active;
    Duration due = listing_.AddDescriptors(descriptors);
    if (count_) {
      due = std::min(
          due, progress_.Show(
                   now, listing_.probes_.size() - listing_.running_.size(),
                   job.targets[listing_.Done()].path));
    }
    return due - now;
  }

  void Signal(os::GroupSignal signal) override { listing_.Signal(signal); }

 private:
  Listing& listing_;
  const std::optional<size_t> count_;
  ListingProgress progress_;
};

Listing::~Listing() {
  for (const auto& [standby, due] : standbys_) standby->Kill();
}

absl::Status Listing::Await(size_t count) {
  if (!setting_.folder) {
    absl::StatusOr<RunFolder> folder = RunFolder::Open();
    if (!folder.ok()) return folder.status();
    setting_.folder = std::make_shared<RunFolder>(*std::move(folder));
    setting_.variables = VariablesOfEveryProcess(job_.variables);
    targets_ = job_.targets.size();
    workers_ = WorkersOf(job_);
  }
  Waiting waiting(*this, count);
  loop_.Finish(waiting);
  return absl::OkStatus();
}

void Listing::Close() {
  for (const auto& [standby, due] : standbys_) standby->Dismiss();
  Waiting waiting(*this, std::nullopt);
  loop_.Finish(waiting);
}

bool Listing::HasRoomToStandBy() const {
  uint64_t bytes = 0;
  for (const auto& [standby, due] : standbys_) bytes += standby->memory();
  return bytes <= kMostStandbyBytes &&
         standbys_.size() <
             std::min(kMostStandbys,
                      os::MostDescriptorsOrProcesses() / kShareOfLimits);
}

std::shared_ptr<const os::Descriptor> Listing::Library() {
  if (job_.settings.launch == Launch::kExec || job_.settings.explain ||
      !os::CanForkWorkers())
    return nullptr;
  if (!image_.empty()) {
    absl::StatusOr<os::Descriptor> file =
        os::NamelessMemory(folder()->folder());
    if (file.ok() && os::WriteAll(file->get(), std::exchange(image_, "")).ok())
      library_ = std::make_shared<os::Descriptor>(*std::move(file));
  }
  return library_;
}

void Listing::Begin(int most) {
  for (; most > 0 && probes_.size() < targets_; --most) {
    Probe& probe = probes_.emplace_back(setting_, job_.targets[probes_.size()]);
    running_.push_back(&probe);
    if (auto standby = probe.Begin(Library(), HasRoomToStandBy()))
      standbys_.emplace_back(std::move(standby), kNever);
  }
}

void Listing::Read() {
  if (os::EndWasRequested()) {
    while (probes_.size() < targets_)
      running_.push_back(
          &probes_.emplace_back(setting_, job_.targets[probes_.size()]));
    for (Probe* probe : running_) probe->Abandon();
    for (const auto& [standby, due] : standbys_) {
      if (standby->state() == Standby::State::kLeaving) standby->Kill();
    }
  }
  for (Probe* probe : running_) probe->Read();
  running_.remove_if([](const Probe* probe) { return probe->IsOver(); });
  while (done_ < probes_.size() && probes_[done_].IsOver()) ++done_;
  TendStandbys();
}

void Listing::TendStandbys() {
  std::vector<Standby*> templates;
  for (auto& [standby, due] : standbys_) {
    if (standby->last_use() > 0) templates.push_back(standby.get());
    if (standby->state() != Standby::State::kLeaving) continue;
    const Duration now = job_.clock.Now().active;
    due = std::min(due, Later(now, setting_.timeout));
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
    return entry.first->state() == Standby::State::kGone;
  });
}

int Listing::Busy() const {
  return static_cast<int>(running_.size()) +
         static_cast<int>(std::count_if(
             standbys_.begin(), standbys_.end(), [](const auto& entry) {
               return entry.first->state() == Standby::State::kLeaving;
             }));
}

Duration Listing::AddDescriptors(std::vector<int>& descriptors) const {
  Duration due = kNever;
  for (const Probe* probe : running_) {
    probe->AddDescriptors(descriptors);
    due = std::min(due, probe->IsOver() ? Duration() : probe->deadline());
  }
  for (const auto& [standby, left_by] : standbys_) {
    if (standby->state() != Standby::State::kLeaving) continue;
    standby->AddDescriptors(descriptors);
    due = std::min(due, left_by == kNever && setting_.timeout != kNever
                            ? Duration()
                            : left_by);
  }
  return due;
}

void Listing::Signal(os::GroupSignal signal) const {
  for (const Probe* probe : running_) probe->Signal(signal);
  for (const auto& [standby, due] : standbys_) standby->Signal(signal);
}

}  // namespace gtest_parallel::internal
