// A process that has run a program's start-up, and waits for orders (see
// os/fork_orders.h). It serves in one of two ways:
//
// - A brief fork of it lists a binary's tests, and it then becomes the binary's
//   first worker. So a start-up is paid once, and still only one process runs
//   tests on what it has built.
// - As a template, it is forked for each process that is wanted.

#ifndef GTEST_PARALLEL_DRIVERS_STANDBY_H_
#define GTEST_PARALLEL_DRIVERS_STANDBY_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/drivers/child.h"
#include "gtest_parallel/drivers/log_reader.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/fork_orders.h"
#include "gtest_parallel/os/temp_folder.h"

namespace gtest_parallel::internal {

class Standby : public std::enable_shared_from_this<Standby> {
 public:
  enum class State : uint8_t {
    kStarting,
    kWaiting,
    kGoingOn,  // With the command that it was started for, as any process.
    kLeaving,
    kGone,
  };

  // What it has been started with, for the worker that it is to become.
  struct Identity {
    std::string uuid;
    std::optional<os::TempFolder> temp;
  };

  // Starts `command`, with the file `library` preloaded, which stops it before
  // its main. `wishes` are those of preload/orders.h.
  static absl::StatusOr<std::shared_ptr<Standby>> Start(
      const os::Command& command, const os::Descriptor& library, int wishes,
      const std::string& folder, os::Guardian* guardian);

  // For a `child` that runs `command`, prints to `log`, and will tell `socket`
  // when it is ready.
  Standby(os::Command command, std::unique_ptr<Child> child, LogReader log,
          os::Descriptor socket, os::Guardian* guardian)
      : command_(std::move(command)),
        child_(std::move(child)),
        log_(std::move(log)),
        socket_(std::move(socket)),
        guardian_(guardian) {}

  // Takes in what it has said or suffered, if it is starting or leaving.
  void Read();
  State state() const { return state_; }
  // Adds what to wait on, besides its end.
  void AddDescriptors(std::vector<int>& descriptors) const;
  void Signal(os::GroupSignal signal) const;

  // Why it does not wait, or has not been able to run a command. This completes
  // "the program starts afresh, since".
  const std::string& obstacle() const { return obstacle_; }
  // Whether it has said anything at the end of its start-up.
  bool HasAnswered() const { return has_answered_; }
  // Whether it has ended, or at least closed its socket, while it started.
  bool HasEnded() const { return has_ended_; }
  // Whether its start-up has read or set that variable.
  bool DependsOn(const std::string& variable) const {
    return names_.count(variable) > 0;
  }
  uint64_t memory() const { return memory_; }
  Duration start_up_time() const { return start_up_time_; }
  Duration Age() const { return os::MonotonicNow() - started_at_; }
  os::CallListener* listener() const {
    return command_.observing.listener.get();
  }
  Identity& identity() { return identity_; }
  // What its start-up has printed. Each process is to show that as its own,
  // unless it has been taken.
  std::string TakeOutput();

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

  // The child that `launch` makes once the start-up is over, which is during
  // some Read unless it is so now. Until then, and for good if `launch` returns
  // null, this process stands for it.
  using Launch = std::function<absl::StatusOr<std::unique_ptr<Child>>()>;
  std::unique_ptr<Child> AfterStartUp(Launch launch);

  // Has it destroy its static objects and exit. `on_end` gets how that went.
  using OnEnd = std::function<void(const ExitStatus&, const os::LogFile&)>;
  void Dismiss(OnEnd on_end = nullptr);
  void Kill();

 private:
  class AwaitedChild;

  void ReadAnswer();
  std::string ObstacleTo(const os::Command& command) const;
  bool Send(os::ForkOrder::Kind kind, const os::Command& command);
  absl::StatusOr<std::unique_ptr<Child>> Fork(os::ForkOrder::Kind kind,
                                              const os::Command& command,
                                              LogReader& log);

  const os::Command command_;
  Identity identity_;  // Its folder outlasts the process.
  std::unique_ptr<Child> child_;
  LogReader log_;
  os::Descriptor socket_;
  os::Guardian* const guardian_;
  const Duration started_at_ = os::MonotonicNow();

  State state_ = State::kStarting;
  std::string inbox_;
  std::vector<AwaitedChild*> awaited_;
  bool has_answered_ = false;
  bool has_ended_ = false;
  std::string obstacle_;
  std::set<std::string> names_;
  uint64_t memory_ = 0;
  Duration start_up_time_{};
  bool writes_stacks_ = false;  // Those of its processes that run tests.
  bool is_template_ = false;
  uint64_t last_use_ = 0;
  std::vector<pid_t> groups_;  // Of its forks, while it keeps their ids taken.
  OnEnd on_end_;
};

// Why the library cannot be preloaded into the command unnoticed, in the form
// of Standby::obstacle. Empty if it can.
std::string WhyNoPreloading(const os::Command& command);

// From `standby`, which may be null, if that can run the command; or else
// afresh. It prints to `log`. Given a `library`, it writes stacks if it takes
// that.
absl::StatusOr<std::unique_ptr<Child>> StartChild(
    os::Command command, LogReader& log, os::Guardian* guardian,
    Standby* standby, const os::Descriptor* library = nullptr);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_STANDBY_H_
