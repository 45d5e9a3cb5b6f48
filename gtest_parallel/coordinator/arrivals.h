#ifndef GTEST_PARALLEL_COORDINATOR_ARRIVALS_H_
#define GTEST_PARALLEL_COORDINATOR_ARRIVALS_H_

#include <optional>
#include <vector>

#include "gtest_parallel/coordinator/event_loop.h"
#include "gtest_parallel/coordinator/listing.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/supervise/run.h"

namespace gtest_parallel::internal {

// A listing's part in a run that has begun. It lists each target whose turn has
// come, on the CPUs that the run has no work for, and adds it to the run.
class Arrivals final : public Work {
 public:
  Arrivals(Listing& listing, Session& session, Run& run);

  // Nothing while it has no process at work.
  std::optional<Duration> Advance(std::vector<int>& descriptors) override;
  void Wake(const std::vector<int>& descriptors,
            const os::Signals& signals) override;
  void Signal(os::GroupSignal signal) override { listing_.Signal(signal); }

  // Whether a binary has brought what would have been refused before the run.
  bool has_bad_input() const { return has_bad_input_; }

 private:
  void Add(BinaryId binary);
  void DismissIfNotNeeded(BinaryId binary);

  Listing& listing_;
  Session& session_;
  Run& run_;
  Duration next_note_;
  std::vector<BinaryId> never_to_run_;
  bool has_bad_input_ = false;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_ARRIVALS_H_
