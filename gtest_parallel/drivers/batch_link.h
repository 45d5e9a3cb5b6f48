#ifndef GTEST_PARALLEL_DRIVERS_BATCH_LINK_H_
#define GTEST_PARALLEL_DRIVERS_BATCH_LINK_H_

#include <memory>
#include <optional>
#include <utility>

#include "gtest_parallel/drivers/link.h"

namespace gtest_parallel::internal {

// The link to a program without our main. It cannot ask for a lease, so the
// link does, and starts the process only once it has one.
class BatchLink : public Link {
 public:
  using Link::Link;

  Duration Patience() const override {
    return has_child() ? Link::Patience() : Duration();
  }
  bool Read() final;
  void Give(const Lease& lease) final;
  void Dismiss() final;
  void Stop(Force force) override;

 protected:
  // Completes the command that runs `lease`.
  virtual absl::Status Prepare(const Lease& lease, os::Command& command) = 0;
  virtual absl::StatusOr<std::unique_ptr<Child>> Start(const Lease& /*lease*/,
                                                       os::Command command) {
    return StartProcess(std::move(command), setup().target.library.get());
  }
  // As Read, once the process has started.
  virtual bool ReadFromProcess() = 0;
  // As Conclude, for a process that has exited.
  virtual Heard ConcludeProcess(Exited exited) = 0;

  std::optional<Event> End() override { return end_ ? end_ : Link::End(); }
  Heard Conclude(Event last) override;

 private:
  bool has_asked_ = false;
  std::optional<Event> end_;  // Where no process will be started.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_BATCH_LINK_H_
