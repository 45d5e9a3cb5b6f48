#include "gtest_parallel/drivers/standby.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <iterator>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/discovery/program_kind.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/high_descriptors.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/socket.h"
#include "gtest_parallel/preload/orders.h"

namespace gtest_parallel::internal {
namespace {

// It has nothing else to do, so only a machine at a standstill needs this.
constexpr std::chrono::seconds kTimeToFork(60);

template <typename Message>
std::optional<Message> TakeWhole(std::string& inbox) {
  if (inbox.size() < sizeof(Message)) return std::nullopt;
  Message message;
  std::memcpy(&message, std::exchange(inbox, "").data(), sizeof message);
  return message;
}

// "NAME=value" for each that `after` sets otherwise, and "NAME" for each that
// it lacks.
std::vector<std::string> Changes(const os::Variables& before,
                                 const os::Variables& after) {
  std::vector<os::Variables::value_type> differing;
  std::set_symmetric_difference(before.begin(), before.end(), after.begin(),
                                after.end(), std::back_inserter(differing));
  std::vector<std::string> changes;
  for (const auto& [name, value] : differing) {
    const auto now = after.find(name);
    if (now == after.end()) {
      changes.push_back(name);
    } else if (now->second == value) {
      changes.push_back(absl::StrCat(name, "=", value));
    }
  }
  return changes;
}

// One of GoogleTest's variables gives no more than the default of its flag.
bool HasFlagFor(const std::string& variable, const os::Command& command) {
  const std::string flag = "--" + absl::AsciiStrToLower(variable) + "=";
  return absl::StartsWith(variable, "GTEST_") &&
         std::any_of(command.arguments.begin(), command.arguments.end(),
                     [&](const std::string& argument) {
                       return absl::StartsWith(argument, flag);
                     });
}

const char* InWords(os::ForkObstacle obstacle) {
  switch (obstacle) {
    case os::ForkObstacle::kNone:
      return "";
    case os::ForkObstacle::kThread:
      return "its start-up leaves a thread running";
    case os::ForkObstacle::kMadeFile:
      return "its start-up makes or rewrites a file or folder";
    case os::ForkObstacle::kOpenFile:
      return "its start-up leaves a file or socket open";
    case os::ForkObstacle::kChild:
      return "its start-up runs another process, or handles SIGCHLD";
    case os::ForkObstacle::kTimer:
      return "its start-up sets a timer";
    case os::ForkObstacle::kSharedMemory:
      return "its start-up maps shared memory";
    case os::ForkObstacle::kReadArguments:
      return "its start-up reads its arguments";
    case os::ForkObstacle::kReadTooMuch:
      return "its start-up reads too many files or variables to keep track of";
    case os::ForkObstacle::kSystem:
      break;
  }
  return "this system does not show what its start-up does";
}

// `socket` may be -1.
absl::StatusOr<std::unique_ptr<Child>> SpawnPreloaded(
    os::Command command, const os::Descriptor& library, int socket, int wishes,
    os::Guardian* guardian) {
  command.fills_low_descriptors = false;  // The library has a better way.
  command.inherited = {library.get()};
  if (socket >= 0) command.inherited.push_back(socket);
  // The loader knows a library by its path. With the usual spelling, a test
  // that loads a descriptor of its own might be handed ours.
  command.variables["LD_PRELOAD"] =
      absl::StrCat("/proc/self/fd/./", library.get());
  command.variables[preload::kVariable] =
      absl::StrCat(socket, " ", library.get(), " ", wishes);
  if (guardian != nullptr) guardian->Start();
  return SpawnChild(command, guardian);
}

}  // namespace

class Standby::AwaitedChild final : public Child {
 public:
  AwaitedChild(std::shared_ptr<Standby> standby, Launch launch)
      : standby_(std::move(standby)), launch_(std::move(launch)) {
    if (standby_->state_ == State::kStarting) {
      standby_->awaited_.push_back(this);
    } else {
      Start();
    }
  }
  AwaitedChild(const AwaitedChild&) = delete;
  AwaitedChild& operator=(const AwaitedChild&) = delete;

  ~AwaitedChild() override {
    if (!standby_) return;
    std::vector<AwaitedChild*>& all = standby_->awaited_;
    all.erase(std::remove(all.begin(), all.end(), this), all.end());
  }

  void Start() {
    absl::StatusOr<std::unique_ptr<Child>> child =
        std::exchange(launch_, nullptr)();
    if (child.ok()) {
      child_ = *std::move(child);
    } else {
      failure_ = NotStartedFor(child.status());
    }
    if (child_ || failure_) standby_.reset();
  }

  os::Family family() const override {
    return failure_ ? os::Family() : Process().family();
  }

  std::optional<Event> End() override {
    if (failure_) return *failure_;
    return launch_ ? std::nullopt : Process().End();
  }

  void Spare() override {
    if (child_) child_->Spare();
  }

 private:
  Child& Process() const { return child_ ? *child_ : *standby_->child_; }

  std::shared_ptr<Standby> standby_;
  Launch launch_;
  std::unique_ptr<Child> child_;
  std::optional<NotStarted> failure_;
};

std::string WhyNoPreloading(const os::Command& command) {
  if (!command.launcher.empty()) return "it runs under a launcher";
  // Another preloaded library may want the same functions.
  if (command.variables.count("LD_PRELOAD") > 0)
    return "it has an LD_PRELOAD of its own";
  const ProgramKind kind = KindOfProgram(command.program);
  if (kind.is_sanitized) return "it is built with a sanitizer";
  return kind.takes_library ? ""
                            : "it is a script, static, set-uid, or built for "
                              "another C library";
}

absl::StatusOr<std::shared_ptr<Standby>> Standby::Start(
    const os::Command& command, const os::Descriptor& library, int wishes,
    const std::string& folder, os::Guardian* guardian) {
  absl::StatusOr<LogReader> log = LogReader::Open(folder, {});
  if (!log.ok()) return log.status();
  auto ends = os::SocketPair();
  if (!ends.ok()) return ends.status();
  // The start-up is to find the low numbers free, as it would without us.
  ends->second = os::Descriptor(os::MoveUp(ends->second.Release()));
  os::Command preloaded = command;
  preloaded.output = log->outlet();
  absl::StatusOr<std::unique_ptr<Child>> child = SpawnPreloaded(
      std::move(preloaded), library, ends->second.get(), wishes, guardian);
  if (!child.ok()) return child.status();
  log->CloseOutlet();
  return std::make_shared<Standby>(command, *std::move(child), *std::move(log),
                                   std::move(ends->first), guardian);
}

void Standby::AddDescriptors(std::vector<int>& descriptors) const {
  if (state_ == State::kStarting) descriptors.push_back(socket_.get());
  if (state_ == State::kStarting || state_ == State::kLeaving)
    descriptors.push_back(log_.inlet());
}

void Standby::Read() {
  if (state_ == State::kLeaving) {
    const std::optional<Event> end = child_->End();
    log_.Drain();
    if (end && on_end_) on_end_(std::get<Exited>(*end).status, log_.file());
    if (end) Kill();
  }
  if (state_ != State::kStarting) return;
  ReadAnswer();
  if (state_ == State::kStarting) return;
  start_up_time_ = has_answered_ ? Age() : Duration();
  for (AwaitedChild* child : std::exchange(awaited_, {})) child->Start();
}

void Standby::ReadAnswer() {
  // First, so that what it said before its end is read.
  has_ended_ = child_->End().has_value();
  has_ended_ |=
      os::Receive(socket_, os::Wait::kNo, inbox_) == os::Received::kEnd;
  log_.Drain();
  const auto ready = TakeWhole<os::ReadyToFork>(inbox_);
  // An initialiser may have started a program before ours could hide.
  has_answered_ = ready && ready->process == child_->family().process;
  if (has_answered_) {
    obstacle_ = InWords(ready->obstacle);
    memory_ = ready->memory;
    names_ = absl::StrSplit(
        absl::string_view(ready->names.data(), ready->names.size()), '\0',
        absl::SkipEmpty());
  }
  if (obstacle_.empty() && log_.file().Size() > kOutputEdgeBytes)
    obstacle_ = "its start-up prints too much to repeat for each process";
  if (obstacle_.empty() && (has_ended_ || (ready && !has_answered_)))
    obstacle_ = "its first process did not come to wait before main";
  if (!obstacle_.empty()) {
    state_ = State::kGoingOn;
  } else if (ready) {
    state_ = State::kWaiting;
  }
}

std::string Standby::TakeOutput() {
  log_.Drain();
  return TextOf(log_.TakeRest());
}

std::unique_ptr<Child> Standby::AfterStartUp(Launch launch) {
  return std::make_unique<AwaitedChild>(shared_from_this(), std::move(launch));
}

void Standby::Signal(os::GroupSignal signal) const {
  if (child_) os::Signal(child_->family(), signal);
}

std::pair<std::unique_ptr<Child>, LogReader> Standby::LetGoOn() {
  socket_.Close();
  state_ = State::kGone;
  return {std::move(child_), std::move(log_)};
}

std::string Standby::ObstacleTo(const os::Command& command) const {
  if (command.program != command_.program ||
      command.folder != command_.folder ||
      command.launcher != command_.launcher ||
      command.runs_tests != command_.runs_tests)
    return "a hook is to run before its first worker";
  for (const std::string& change :
       Changes(command_.variables, command.variables)) {
    const std::string name = change.substr(0, change.find('='));
    if (DependsOn(name) && !HasFlagFor(name, command))
      return absl::StrCat("its start-up reads ", name,
                          ", which differs between its processes");
  }
  return "";
}

bool Standby::Send(os::ForkOrder::Kind kind, const os::Command& command) {
  os::ForkOrder order;
  order.kind = kind;
  order.writes_stacks = writes_stacks_;
  if (const auto free =
          std::find_if_not(groups_.begin(), groups_.end(), os::Process::IsHeld);
      free != groups_.end()) {
    order.free_group = *free;
    groups_.erase(free);
  }
  // An earlier fork may have the template's CPU, and we are about to leave
  // ours.
  if (!groups_.empty()) order.cpu = os::CurrentCpu();
  std::vector<int> descriptors = {command.output};
  descriptors.insert(descriptors.end(), command.inherited.begin(),
                     command.inherited.end());
  std::copy(descriptors.begin(), descriptors.end(), order.numbers.begin());
  order.numbers.front() = 1;
  std::string bytes(sizeof order, '\0');
  size_t list = 0;
  size_t start = bytes.size();
  const auto end_list = [&] {
    order.bytes.at(list++) = static_cast<uint32_t>(
        bytes.size() - std::exchange(start, bytes.size()));
  };
  const absl::string_view nul("", 1);
  for (const std::string& argument : command.arguments)
    absl::StrAppend(&bytes, argument, nul);
  end_list();
  for (const auto& [name, value] : command.variables)
    absl::StrAppend(&bytes, name, "=", value, nul);
  end_list();
  for (const std::string& change :
       Changes(command_.variables, command.variables))
    absl::StrAppend(&bytes, change, nul);
  end_list();
  std::memcpy(bytes.data(), &order, sizeof order);
  return os::Send(socket_, bytes, descriptors);
}

// Null if it is gone, or no longer like a fresh start.
absl::StatusOr<std::unique_ptr<Child>> Standby::Fork(os::ForkOrder::Kind kind,
                                                     const os::Command& command,
                                                     LogReader& log) {
  // At once, or the new process might be reaped as an orphan.
  std::optional<os::Forked> forked;
  for (bool is_there = Send(kind, command); is_there && !forked;) {
    if (!os::AwaitBytes(socket_, kTimeToFork)) {
      Kill();
      return absl::AbortedError(absl::StrCat(
          "cannot fork ", command.program,
          ": its process does not answer; try --parallel_launch=exec"));
    }
    is_there =
        os::Receive(socket_, os::Wait::kNo, inbox_) != os::Received::kEnd;
    forked = TakeWhole<os::Forked>(inbox_);
  }
  if (!forked || forked->process == -ESTALE) {
    obstacle_ = forked ? "its start-up reads a file that has since changed"
                       : "the process that was to be forked has been killed";
    Kill();
    return nullptr;
  }
  if (forked->group > 0 && !forked->is_tended) groups_.push_back(forked->group);
  if (forked->process <= 0) {
    errno = -forked->process;
    return os::Failure("cannot fork " + command.program);
  }
  log.Append(log_.Untaken(log_.file().Size()));
  return ChildFor(
      os::Process::Adopted({forked->process, forked->group}, forked->is_tended),
      guardian_);
}

absl::StatusOr<std::unique_ptr<Child>> Standby::ForkBriefly(
    const os::Command& command, LogReader& log) {
  absl::StatusOr<std::unique_ptr<Child>> child =
      state_ == State::kWaiting
          ? Fork(os::ForkOrder::Kind::kForkBriefly, command, log)
          : nullptr;
  return child.ok() && *child == nullptr ? SpawnChild(command, guardian_)
                                         : std::move(child);
}

absl::StatusOr<std::unique_ptr<Child>> Standby::Run(const os::Command& command,
                                                    LogReader& log,
                                                    bool writes_stacks) {
  if (state_ != State::kWaiting) return nullptr;
  writes_stacks_ = writes_stacks;
  if (obstacle_ = ObstacleTo(command); !obstacle_.empty()) {
    Dismiss();
    return nullptr;
  }
  if (is_template_) {
    static uint64_t forks = 0;
    last_use_ = ++forks;
    return Fork(os::ForkOrder::Kind::kFork, command, log);
  }
  log.Append(TakeOutput());
  std::unique_ptr<Child> child;
  if (Send(os::ForkOrder::Kind::kBecome, command)) child = std::move(child_);
  Kill();
  return child;
}

void Standby::Dismiss(OnEnd on_end) {
  if (state_ != State::kWaiting && state_ != State::kGoingOn) return;
  // What a template has built was its forks' to destroy.
  if (last_use_ > 0) return Kill();
  on_end_ = std::move(on_end);
  socket_.Close();
  state_ = State::kLeaving;
}

void Standby::Kill() {
  child_.reset();
  socket_.Close();
  log_ = LogReader(os::LogFile(os::Descriptor()), {});
  state_ = State::kGone;
}

absl::StatusOr<std::unique_ptr<Child>> StartChild(
    os::Command command, LogReader& log, os::Guardian* guardian,
    Standby* standby, const os::Descriptor* library) {
  command.output = log.outlet();
  absl::StatusOr<std::unique_ptr<Child>> child =
      standby == nullptr ? nullptr
                         : standby->Run(command, log, library != nullptr);
  if (child.ok() && *child == nullptr) {
    child = library != nullptr && WhyNoPreloading(command).empty()
                ? SpawnPreloaded(command, *library, -1, preload::kWriteStacks,
                                 guardian)
                : SpawnChild(command, guardian);
  }
  log.CloseOutlet();
  return child;
}

}  // namespace gtest_parallel::internal
