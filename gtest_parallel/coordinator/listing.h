#ifndef GTEST_PARALLEL_COORDINATOR_LISTING_H_
#define GTEST_PARALLEL_COORDINATOR_LISTING_H_

#include <deque>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/coordinator/event_loop.h"
#include "gtest_parallel/coordinator/probe.h"

namespace gtest_parallel::internal {

// Lists a job's targets, in order and some at a time, and owns the processes
// that then stand by. It may go on beside the run.
class Listing {
 public:
  // `library` holds the bytes of the library to preload.
  Listing(Drivers drivers, std::string library, Job& job, EventLoop& loop)
      : setting_(std::move(drivers), job),
        image_(std::move(library)),
        job_(job),
        loop_(loop) {}
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;
  ~Listing();

  // Until the first `count` targets are listed. A signal to end leaves all the
  // remaining ones without tests.
  absl::Status Await(size_t count);
  // Until no process stands by. One that was never needed exits as usual.
  void Close();

  // How many of the first targets are listed.
  size_t Done() const { return done_; }
  Finding& FindingOf(size_t target) { return probes_[target].finding(); }
  const Drivers& drivers() const { return setting_.drivers; }
  // Null before Await.
  const std::shared_ptr<RunFolder>& folder() const { return setting_.folder; }

  // The steps of Await, for a caller with a loop of its own.
  void Read();
  void Begin(int most);
  int Busy() const;  // In processes.
  // Adds what to wait on, and returns when it is due on the active clock.
  Duration AddDescriptors(std::vector<int>& descriptors) const;
  void Signal(os::GroupSignal signal) const;

 private:
  class Waiting;

  // Null if none is to be preloaded.
  std::shared_ptr<const os::Descriptor> Library();
  bool HasRoomToStandBy() const;
  void TendStandbys();

  Probe::Setting setting_;
  std::string image_;  // Until it is in `library_`.
  Job& job_;
  EventLoop& loop_;
  std::shared_ptr<const os::Descriptor> library_;
  // Each with the time by which it must have left, once it is leaving.
  std::list<std::pair<std::shared_ptr<Standby>, Duration>> standbys_;
  std::deque<Probe> probes_;  // Those that have begun.
  std::list<Probe*> running_;
  size_t done_ = 0;
  size_t targets_ = 0;
  int workers_ = 1;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_LISTING_H_
