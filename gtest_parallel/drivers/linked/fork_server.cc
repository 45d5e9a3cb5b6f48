#include "gtest_parallel/drivers/linked/fork_server.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/high_descriptors.h"
#include "gtest_parallel/os/socket.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {

os::Command CommandFor(const WorkerRole& role, os::Command command) {
  command.variables[kRoleVariable] = FormatRole(role);
  command.output = role.log;
  command.inherited = {role.socket, role.log, role.claims};
  return command;
}

class ForkServer::ForkedChild final : public Child {
 public:
  ForkedChild(ForkServer& server, os::Command command, os::Descriptor socket,
              LogReader& log)
      : server_(server),
        ticket_(server.next_ticket_++),
        command_(std::move(command)),
        socket_(std::move(socket)),
        log_(log) {
    server_.children_[ticket_] = this;
    if (server_.state_ != State::kStarting) Launch();
  }
  ForkedChild(const ForkedChild&) = delete;
  ForkedChild& operator=(const ForkedChild&) = delete;
  ~ForkedChild() override {
    Disown();
    server_.children_.erase(ticket_);
    server_.Send(ForkReleased{ticket_}, {});
  }

  // Until there is a worker, whatever hangs is the template.
  os::Family family() const override {
    if (spawned_) return spawned_->family();
    return is_forked() || end_ ? family_ : server_.template_->family();
  }

  std::optional<Event> End() override {
    return spawned_ ? spawned_->End() : end_;
  }

  void Launch() {
    if (server_.state_ == State::kRefused) {
      absl::StatusOr<std::unique_ptr<Child>> child =
          SpawnChild(command_, server_.guardian_);
      if (child.ok()) {
        spawned_ = *std::move(child);
      } else {
        end_ = NotStartedFor(child.status());
      }
    } else {
      ForkWanted wanted = {ticket_, {}};
      for (const auto& [name, value] : command_.variables) {
        const auto inherited = server_.variables_.find(name);
        if (inherited == server_.variables_.end() || inherited->second != value)
          wanted.variables[name] = value;
      }
      server_.Send(std::move(wanted), {socket_.get(), command_.output});
    }
    socket_.Close();
    log_.CloseOutlet();
  }

  void NoteFamily(os::Family family) {
    family_ = family;
    if (server_.guardian_ != nullptr) server_.guardian_->Watch(family_);
  }

  void Print(const std::string& output) const { log_.Append(output); }

  void NoteEnd(Event end) { end_ = std::move(end); }

  void NoteTemplateEnd(const Event& end, const std::string& output) {
    if (end_ || spawned_) return;
    // A worker dies with its template, and nobody is left to see how. One that
    // was never forked would have ended as the template did.
    if (!is_forked()) Print(output);
    end_ = is_forked() ? Exited() : end;
  }

  // Kills the group, whose id is about to be free for others.
  void Disown() {
    if (!is_forked()) return;
    os::Signal(family_, os::GroupSignal::kKill);
    if (server_.guardian_ != nullptr) server_.guardian_->Forget(family_);
    family_ = {};
  }

 private:
  bool is_forked() const { return family_.process != 0; }

  ForkServer& server_;
  const uint32_t ticket_;
  os::Command command_;
  os::Descriptor socket_;
  LogReader& log_;
  os::Family family_;
  std::unique_ptr<Child> spawned_;
  std::optional<Event> end_;
};

absl::StatusOr<std::unique_ptr<ForkServer>> ForkServer::Start(
    os::Command command, int claims, const std::string& folder,
    os::Guardian* guardian, Standby* standby,
    std::function<void(const std::string&)> say) {
  absl::StatusOr<LogReader> log = LogReader::Open(folder, {});
  if (!log.ok()) return log.status();
  absl::StatusOr<std::pair<os::Descriptor, os::Descriptor>> ends =
      os::SocketPair();
  if (!ends.ok()) return ends.status();
  ends->second = os::Descriptor(os::MoveUp(ends->second.Release()));
  WorkerRole role;
  role.kind = WorkerRole::Kind::kTemplate;
  role.socket = ends->second.get();
  role.log = log->outlet();
  role.claims = claims;
  command = CommandFor(role, std::move(command));
  absl::StatusOr<std::unique_ptr<Child>> child =
      StartChild(command, *log, guardian, standby);
  if (!child.ok()) return child.status();

  std::unique_ptr<ForkServer> server(
      new ForkServer(*std::move(log), guardian, std::move(say)));
  server->variables_ = std::move(command.variables);
  server->socket_ = std::move(ends->first);
  server->template_ = *std::move(child);
  return server;
}

std::unique_ptr<Child> ForkServer::Fork(os::Command command,
                                        os::Descriptor socket, LogReader& log) {
  return std::make_unique<ForkedChild>(*this, std::move(command),
                                       std::move(socket), log);
}

void ForkServer::Send(const TemplateOrder& order,
                      const std::vector<int>& descriptors) {
  if (state_ != State::kReady) return;
  std::string frame;
  Post(order, frame);
  // If it has died, its status is on its way.
  os::Send(socket_, frame, descriptors);
}

bool ForkServer::Read() {
  log_.Drain();
  if (state_ >= State::kRefused) return false;
  // First, so that all it said before its end is read.
  const std::optional<Event> end = template_->End();
  bool news = end.has_value();
  os::Received received = os::Received::kBytes;
  while (socket_.is_open() && received == os::Received::kBytes) {
    received = os::Receive(socket_, os::Wait::kNo, messages_.Inbox());
    if (received == os::Received::kEnd) socket_.Close();
    for (auto payload = messages_.Next(); payload.ok() && *payload;
         payload = messages_.Next()) {
      if (const auto message = Decode<TemplateMessage>(**payload))
        Take(*message);
      news = true;
    }
  }
  if (end && state_ != State::kRefused) Bury(*end);
  return news;
}

void ForkServer::Take(const TemplateMessage& message) {
  const auto tell = [this](uint32_t ticket, const auto& news) {
    if (const auto child = children_.find(ticket); child != children_.end())
      news(*child->second);
  };
  if (const auto* forked = std::get_if<Forked>(&message)) {
    tell(forked->ticket, [&](ForkedChild& child) {
      child.NoteFamily({forked->process_id, forked->group_id});
    });
  } else if (const auto* ended = std::get_if<ForkEnded>(&message)) {
    tell(ended->ticket, [&](ForkedChild& child) {
      child.NoteEnd(Exited{ExitStatusOf({ended->signal, ended->code})});
    });
  } else if (const auto* failed = std::get_if<ForkFailed>(&message)) {
    tell(failed->ticket,
         [&](ForkedChild& child) { child.NoteEnd(failed->failure); });
  } else {
    const int threads = std::get<TemplateReady>(message).threads;
    state_ = threads > 1 ? State::kRefused : State::kReady;
    if (state_ == State::kRefused) {
      socket_.Close();
      say_(absl::StrCat("--parallel_launch=fork: the template has ", threads,
                        " threads, which a fork would lose; workers are "
                        "started by exec instead"));
    }
    // Under exec, each worker warms up and prints all that again.
    if (state_ == State::kReady && !children_.empty())
      children_.begin()->second->Print(Output());
    for (auto& [ticket, child] : children_) child->Launch();
  }
}

std::string ForkServer::Output() {
  log_.Drain();
  const uint64_t size = log_.file().Size();
  return log_.file().Read(size - std::min<uint64_t>(size, kOutputEdgeBytes),
                          size);
}

void ForkServer::Bury(const Event& end) {
  state_ = State::kDead;
  socket_.Close();
  const std::string output = Output();
  for (auto& [ticket, child] : children_) {
    child->NoteTemplateEnd(end, output);
    child->Disown();
  }
}

}  // namespace gtest_parallel::internal
