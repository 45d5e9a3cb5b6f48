#ifndef GTEST_PARALLEL_WORKER_HOST_H_
#define GTEST_PARALLEL_WORKER_HOST_H_

#include "gtest_parallel/bridge/interface.h"
#include "gtest_parallel/model/events.h"

namespace gtest_parallel::internal {

// The coordinator, as the code that runs tests sees it: at the far end of a
// socket, or in this very process.
class Host : public Leases {
 public:
  virtual ~Host() = default;

  // From any thread. The event is out before this returns, so that it survives
  // a crash. Only TestFinished may wait, for the event that at once follows it.
  virtual void Tell(OwnEvent event) = 0;
};

// From now on, what happens in tests and hooks is told to `host`; to nobody if
// it is null.
void ListenFor(Host* host);
void TellHost(OwnEvent event);

// Turns what the bridge observes into events for that host.
Observer& HostsObserver();

Part PartOf(const Assertion& assertion);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_WORKER_HOST_H_
