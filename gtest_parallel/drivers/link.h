// The coordinator's end of one process. Each kind of binary has its own kind of
// link, which turns whatever the process does into the core's events.

#ifndef GTEST_PARALLEL_DRIVERS_LINK_H_
#define GTEST_PARALLEL_DRIVERS_LINK_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/discovery/target.h"
#include "gtest_parallel/drivers/child.h"
#include "gtest_parallel/drivers/log_reader.h"
#include "gtest_parallel/drivers/run_clock.h"
#include "gtest_parallel/drivers/standby.h"
#include "gtest_parallel/os/shared_words.h"
#include "gtest_parallel/schedule/pool.h"

namespace gtest_parallel::internal {

struct LinkSetup {
  StartRequest request;
  const Target& target;
  const Catalog& catalog;
  bool shuffled = false;
  size_t workers = 1;  // Of the run.
  // All but its output, and what is particular to the kind of link.
  os::Command command;
  std::string folder;  // The run's own, for files that no test should see.
  LogReader log;
  os::Guardian* guardian = nullptr;
  std::shared_ptr<Standby> standby;  // May be null.
  const RunClock& clock;
  const os::Variables& run_variables;  // Those that every process gets.
  const os::SharedWords& claims;       // By worker.
  WorkerInputs& inputs;                // For what a provision hook returns.
  std::function<void(const std::string&)> warn;
  // Passes an event to the core, which may call the link's TakeBack meanwhile.
  std::function<void(Heard)> hear;
};

// The value of os::kSampleVariable.
inline std::string SampleStem(const std::string& run_folder) {
  return run_folder + "/stacks.";
}

class Link {
 public:
  explicit Link(LinkSetup setup)
      : setup_(std::move(setup)),
        sanitizer_logs_(SanitizerLogStems(setup_.command.variables,
                                          setup_.command.folder)) {}
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  // Adds the descriptors on which it has something to read.
  virtual void AddDescriptors(std::vector<int>& descriptors) const = 0;
  // How soon it needs Read and CheckEnd, though none of them is ready.
  virtual Duration Patience() const;
  // Whether a moment's delay in reading it would keep no process waiting.
  virtual bool MayGoUnread() const { return false; }
  // Passes on some of what has arrived. False if nothing had.
  virtual bool Read() = 0;

  // Before Give, for a link that starts its process only then.
  void Observe(os::Observing observing) {
    setup_.command.observing = std::move(observing);
  }

  // As in Pool.
  virtual void Give(const Lease& lease) = 0;
  virtual void Dismiss() = 0;
  virtual size_t TakeBack(size_t keep) { return keep; }
  virtual void Stop(Force force);

  void Signal(os::GroupSignal signal) const;
  virtual bool ShowsStacks() const { return binary().abilities.shows_stacks; }
  // 0 if it has not been started.
  pid_t process_id() const { return child_ ? child_->family().process : 0; }

  LogReader& log() { return setup_.log; }

  // Looks at the output between events.
  virtual void Inspect();

  // Tells what the test in flight has printed so far.
  virtual void Peek();

  // If the process is over, passes on all that it said, and returns its last
  // event.
  std::optional<Heard> CheckEnd();

  virtual bool LeavesProcesses() const {
    return setup_.request.stage == Stage::kProvision;
  }
  // Keeps what the process has started running beyond its end, and the link's.
  std::unique_ptr<Child> TakeChild() { return std::move(child_); }

 protected:
  // How it ended, if it has, and its children have had time to finish printing.
  virtual std::optional<Event> End();
  // All that it said has been read, and `last` is how it ended.
  virtual Heard Conclude(Event last);

  LinkSetup& setup() { return setup_; }
  const LinkSetup& setup() const { return setup_; }
  const Binary& binary() const {
    return setup_.catalog.binaries[setup_.request.binary];
  }
  // Starts the process, from the target's standby if that can run it.
  absl::StatusOr<std::unique_ptr<Child>> StartProcess(
      os::Command command, const os::Descriptor* library = nullptr);
  bool has_child() const { return child_ != nullptr; }
  void Adopt(std::unique_ptr<Child> child) { child_ = std::move(child); }
  // An event that happens now, and marks off no output.
  void Hear(Event event) const {
    setup_.hear({std::move(event), setup_.clock.Now().wall, {}});
  }

 private:
  void CopySanitizerLogs();

  LinkSetup setup_;
  // Where sanitizers are told to write, in place of stderr.
  const std::vector<std::string> sanitizer_logs_;
  std::unique_ptr<Child> child_;
  std::optional<Duration> awaits_writers_until_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_LINK_H_
