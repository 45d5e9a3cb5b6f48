// A process that has run a binary's initialisers, and waits before its main
// (see preload/). A brief fork of it lists the tests, and it then becomes the
// binary's first worker. So a start-up is paid once, and still only one process
// runs tests on what it has built. Under --parallel_launch=fork, it is the
// template of a stock binary's batches instead.

#ifndef GTEST_PARALLEL_DRIVERS_STANDBY_H_
#define GTEST_PARALLEL_DRIVERS_STANDBY_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/drivers/child.h"
#include "gtest_parallel/drivers/log_reader.h"
#include "gtest_parallel/preload/orders.h"

namespace gtest_parallel::internal {

class Standby {
 public:
  enum class State : uint8_t {
    kStarting,
    kWaiting,
    kGoingOn,  // With the command that it was started for, as any process.
    kLeaving,
    kGone,
  };

  // Starts `command`, with the file `library` preloaded. Null if it does not
  // take that.
  static absl::StatusOr<std::shared_ptr<Standby>> Start(
      const os::Command& command, const os::Descriptor& library,
      const std::string& folder, os::Guardian* guardian);

  // Takes in what it has said or suffered, if it is starting or leaving.
  void Read();
  State state() const { return state_; }
  // Adds what to wait on, besides its end.
  void AddDescriptors(std::vector<int>& descriptors) const;
  void Signal(os::GroupSignal signal) const;

  // Whether its start-up has read or set that variable.
  bool DependsOn(const std::string& variable) const {
    return names_.count(variable) > 0;
  }
  uint64_t memory() const { return memory_; }
  // Whether the library has come as far as main.
  bool TakesLibrary() const { return takes_library_; }

  // Before any order: lets it go on, and gives it up, with its output.
  std::pair<std::unique_ptr<Child>, LogReader> LetGoOn();
  // A copy that runs `command`, and leaves the static objects to this one.
  absl::StatusOr<std::unique_ptr<Child>> ForkBriefly(const os::Command& command,
                                                     LogReader& log);
  // From now on, Run forks it.
  void BecomeTemplate() { is_template_ = true; }
  // Larger for a template that has forked later; 0 if it has not.
  uint64_t last_use() const { return last_use_; }
  // A process as `command` would start it; null if it cannot be had from this.
  absl::StatusOr<std::unique_ptr<Child>> Run(const os::Command& command,
                                             LogReader& log,
                                             bool writes_stacks);

  // Has it destroy its static objects and exit. `on_end` gets how that went.
  using OnEnd = std::function<void(const ExitStatus&, const os::LogFile&)>;
  void Dismiss(OnEnd on_end = nullptr);
  void Kill();

 private:
  Standby(os::Command command, LogReader log, os::Guardian* guardian)
      : command_(std::move(command)),
        log_(std::move(log)),
        guardian_(guardian) {}

  bool CanRun(const os::Command& command) const;
  bool Send(preload::Order::Kind kind, const os::Command& command,
            LogReader& log);
  absl::StatusOr<std::unique_ptr<Child>> Fork(preload::Order::Kind kind,
                                              const os::Command& command,
                                              LogReader& log);

  const os::Command command_;
  LogReader log_;
  os::Guardian* const guardian_;
  os::Descriptor socket_;
  std::unique_ptr<Child> child_;
  State state_ = State::kStarting;
  std::string inbox_;
  std::set<std::string> names_;
  uint64_t memory_ = 0;
  bool takes_library_ = false;
  bool writes_stacks_ = false;  // Those of its processes that run tests.
  bool is_template_ = false;
  uint64_t last_use_ = 0;
  std::vector<pid_t> groups_;  // Of its forks, while it keeps their ids taken.
  OnEnd on_end_;
};

// Whether the library can be preloaded into the command, unnoticed.
bool TakesPreloading(const os::Command& command);

// From `standby`, which may be null, if that can run the command; or else
// afresh. It prints to `log`. Given a `library`, it writes stacks if it takes
// that.
absl::StatusOr<std::unique_ptr<Child>> StartChild(
    os::Command command, LogReader& log, os::Guardian* guardian,
    Standby* standby, const os::Descriptor* library = nullptr);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STANDBY_H_
