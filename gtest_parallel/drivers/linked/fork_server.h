#ifndef GTEST_PARALLEL_DRIVERS_LINKED_FORK_SERVER_H_
#define GTEST_PARALLEL_DRIVERS_LINKED_FORK_SERVER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/drivers/child.h"
#include "gtest_parallel/drivers/log_reader.h"
#include "gtest_parallel/drivers/standby.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/guardian.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/protocol/frame.h"
#include "gtest_parallel/protocol/messages.h"

namespace gtest_parallel::internal {

// `command`, for a process that plays `role`.
os::Command CommandFor(const WorkerRole& role, os::Command command);

// The coordinator's end of one binary's template (--parallel_launch=fork). The
// workers are the template's children, so it relays their ids and statuses.
class ForkServer {
 public:
  // Starts the template. `command` has no worker's identity. If the template
  // has threads, `say` gets a line on that, and workers are exec'd after all.
  static absl::StatusOr<std::unique_ptr<ForkServer>> Start(
      os::Command command, int claims, const std::string& folder,
      os::Guardian* guardian, Standby* standby,
      std::function<void(const std::string&)> say);

  // A worker as `command` would start it. `socket` is the worker's end. The
  // result must outlive neither this server nor `log`.
  std::unique_ptr<Child> Fork(os::Command command, os::Descriptor socket,
                              LogReader& log);

  void AddDescriptors(std::vector<int>& descriptors) const {
    descriptors.insert(descriptors.end(), {socket_.get(), log_.inlet()});
  }
  // Takes in what the template has said or suffered. True if a child may be
  // over.
  bool Read();
  // Whether the template has died, so that another must take its place.
  bool IsDead() const { return state_ == State::kDead; }
  bool HasChildren() const { return !children_.empty(); }

 private:
  class ForkedChild;
  enum class State : uint8_t { kStarting, kReady, kRefused, kDead };

  ForkServer(LogReader log, os::Guardian* guardian,
             std::function<void(const std::string&)> say)
      : log_(std::move(log)), guardian_(guardian), say_(std::move(say)) {}

  void Take(const TemplateMessage& message);
  std::string Output();  // The last of what the template has printed.
  void Bury(const Event& end);
  void Send(const TemplateOrder& order, const std::vector<int>& descriptors);

  LogReader log_;
  os::Guardian* guardian_;
  std::function<void(const std::string&)> say_;
  os::Variables variables_;  // The template's.
  os::Descriptor socket_;
  std::unique_ptr<Child> template_;
  FrameReader messages_{kMaxFrameBytes};
  State state_ = State::kStarting;
  uint32_t next_ticket_ = 0;
  std::map<uint32_t, ForkedChild*> children_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_LINKED_FORK_SERVER_H_
