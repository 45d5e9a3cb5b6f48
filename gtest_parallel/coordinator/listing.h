#ifndef GTEST_PARALLEL_COORDINATOR_LISTING_H_
#define GTEST_PARALLEL_COORDINATOR_LISTING_H_

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/coordinator/event_loop.h"
#include "gtest_parallel/coordinator/probe.h"

namespace gtest_parallel::internal {

// Lists the targets that are wanted of a job, in that order and some at a time,
// and owns the processes that then stand by. It may go on beside the run.
class Listing {
 public:
  // `library` is the one to preload, or null.
  Listing(Drivers drivers, std::shared_ptr<const os::Descriptor> library,
          Job& job, EventLoop& loop)
      : setting_(std::move(drivers), job),
        job_(job),
        loop_(loop),
        library_(std::move(library)) {}
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;
  ~Listing();

  // It may be wanted already.
  void Want(BinaryId target);
  // Wants these, and waits until they are listed. A signal to end leaves all
  // that are not yet without tests.
  absl::Status Await(const std::vector<BinaryId>& targets);
  // Until no process stands by. One that was never needed exits as usual.
  void Close();

  // Those that have been listed since the last call.
  std::vector<BinaryId> TakeDone() { return std::exchange(done_, {}); }
  bool HasQueued() const { return !queued_.empty(); }
  // It is empty for a target that has not been listed.
  Finding& FindingOf(BinaryId target) { return ProbeOf(target).finding(); }
  // One that is being listed, if any is.
  std::optional<BinaryId> Oldest() const;
  // Null if none is to be preloaded.
  std::shared_ptr<const os::Descriptor> Library() const;
  const Drivers& drivers() const { return setting_.drivers; }
  Duration timeout() const { return setting_.timeout; }  // Of one listing.
  // Null before Await.
  const std::shared_ptr<RunFolder>& folder() const { return setting_.folder; }

  // The steps of Await, for a caller with a loop of its own.
  void Read();
  // Each takes the place of a worker that is not busy.
  void Begin(int most, const std::function<bool(int worker)>& is_busy);
  int Busy() const;  // In processes.
  // Adds what to wait on, and returns when it is due on the active clock.
  Duration AddDescriptors(std::vector<int>& descriptors) const;
  void Signal(os::GroupSignal signal) const;

 private:
  class Waiting;

  Probe& ProbeOf(BinaryId target) {
    return probes_.try_emplace(target, setting_, job_.targets[target])
        .first->second;
  }
  bool HasRoomToStandBy() const;
  void TendStandbys();

  Probe::Setting setting_;
  Job& job_;
  EventLoop& loop_;
  std::shared_ptr<const os::Descriptor> library_;
  struct Kept {
    std::shared_ptr<Standby> standby;
    Duration limit;  // On its exit, once it has been dismissed.
    Duration due = kNever;
  };
  std::list<Kept> standbys_;
  std::map<BinaryId, Probe> probes_;  // Those that have been wanted.
  std::deque<BinaryId> queued_;
  std::list<BinaryId> running_;
  std::vector<BinaryId> done_;
  int workers_ = 1;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_LISTING_H_
