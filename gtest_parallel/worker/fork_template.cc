#include "gtest_parallel/worker/fork_template.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/high_descriptors.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/signals.h"
#include "gtest_parallel/os/socket.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/protocol/frame.h"
#include "gtest_parallel/protocol/variables.h"
#include "gtest_parallel/worker/socket_host.h"

namespace gtest_parallel::internal {
namespace {

class Template {
 public:
  explicit Template(const WorkerRole& role)
      : socket_(os::Adopt(role.socket)), claims_(role.claims) {}

  WorkerRole Serve() {
    const int threads = os::ThreadCount();
    Say(TemplateReady{threads});
    if (threads > 1) os::ExitNow(0);
    const auto signals = os::SignalWatch::Start();
    if (!signals.ok()) GiveUp(signals.status().message());
    while (true) {
      std::vector<int> readable = {socket_.get()};
      if ((*signals)->Wait(readable, kNever).child_ended) ReportEnds();
      if (readable[0] < 0) continue;
      if (std::optional<WorkerRole> role = Obey()) return *role;
    }
  }

 private:
  struct Child {
    os::Process process;
    bool reported = false;
  };

  void Say(const TemplateMessage& message) {
    std::string frame;
    Post(message, frame);
    if (!os::Send(socket_, frame)) End();
  }

  // What the template has built is the workers' to destroy and check for leaks.
  [[noreturn]] void End() {
    children_.clear();
    os::ExitNow(0);
  }

  void ReportEnds() {
    for (auto& [ticket, child] : children_) {
      const std::optional<os::WaitStatus> status =
          child.reported ? std::nullopt : child.process.Ended();
      if (!status) continue;
      child.reported = true;
      Say(ForkEnded{ticket, status->signal, status->code});
    }
  }

  std::optional<WorkerRole> Obey() {
    if (os::Receive(socket_, os::Wait::kNo, orders_.Inbox(), &descriptors_) ==
        os::Received::kEnd)
      End();
    for (auto payload = orders_.Next(); payload.ok() && *payload;
         payload = orders_.Next()) {
      const std::optional<TemplateOrder> order =
          Decode<TemplateOrder>(**payload);
      if (!order) End();
      if (const auto* released = std::get_if<ForkReleased>(&*order)) {
        children_.erase(released->ticket);
      } else if (std::optional<WorkerRole> role =
                     Fork(std::get<ForkWanted>(*order))) {
        return role;
      }
    }
    return std::nullopt;
  }

  std::optional<WorkerRole> Fork(const ForkWanted& wanted) {
    // Descriptors arrive in the order of their messages, and maybe before them.
    const auto taken =
        descriptors_.begin() +
        std::min<ptrdiff_t>(2, descriptors_.end() - descriptors_.begin());
    std::vector<os::Descriptor> given(
        std::make_move_iterator(descriptors_.begin()),
        std::make_move_iterator(taken));
    descriptors_.erase(descriptors_.begin(), taken);
    absl::StatusOr<std::optional<os::Process>> child =
        given.size() == 2
            ? os::Process::Fork()
            : absl::ResourceExhaustedError("cannot fork: too many open files");
    if (!child.ok()) {
      Say(ForkFailed{wanted.ticket,
                     {std::string(child.status().message()),
                      absl::IsResourceExhausted(child.status())}});
      return std::nullopt;
    }
    if (*child) {
      const os::Family& family = (*child)->family();
      Say(Forked{wanted.ticket, family.process, family.group});
      children_.emplace(wanted.ticket, Child{**std::move(child), false});
      return std::nullopt;
    }
    return BecomeWorker(wanted, given[0], given[1]);
  }

  WorkerRole BecomeWorker(const ForkWanted& wanted, os::Descriptor& socket,
                          os::Descriptor& log) {
    for (auto& [ticket, sibling] : children_) sibling.process.Disown();
    for (const auto& [name, value] : wanted.variables) {
      if (name != kRoleVariable) os::SetVariable(name, value);
    }
    WorkerRole role = std::get<WorkerRole>(
        ParseRole(wanted.variables.at(kRoleVariable)).value());
    role.claims = claims_;
    role.socket = os::MoveOutOfReach(socket.Release());
    role.log = os::MoveOutOfReach(log.Release());
    os::SendOutputTo(role.log);
    return role;
  }

  const os::Descriptor socket_;
  const int claims_;
  FrameReader orders_{kMaxFrameBytes};
  std::vector<os::Descriptor> descriptors_;
  std::map<uint32_t, Child> children_;
};

}  // namespace

WorkerRole ServeAsTemplate(const WorkerRole& role) {
  const os::Descriptor log = os::Adopt(role.log);
  return Template(role).Serve();
}

}  // namespace gtest_parallel::internal
