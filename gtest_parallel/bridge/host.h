#ifndef GTEST_PARALLEL_BRIDGE_HOST_H_
#define GTEST_PARALLEL_BRIDGE_HOST_H_

#include <optional>

#include "gtest_parallel/model/events.h"

namespace gtest_parallel::internal {

// The coordinator, as the code that runs tests sees it: at the far end of a
// socket, or in this very process.
class Host {
 public:
  virtual ~Host() = default;

  // From any thread. The event is out before this returns, so that it survives
  // a crash. Only TestFinished may wait, for the event that at once follows it.
  virtual void Tell(Event event) = 0;

  // Asks for a lease, and waits. Nothing if there is no more.
  virtual std::optional<Lease> NextLease() = 0;

  // Claims the next test of the lease. False if the rest was taken back.
  virtual bool Claim() = 0;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_BRIDGE_HOST_H_
