#include "gtest_parallel/drivers/standby.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/discovery/program_kind.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/socket.h"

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
  std::vector<std::string> changes;
  for (const auto& [name, value] : after) {
    const auto old = before.find(name);
    if (old == before.end() || old->second != value)
      changes.push_back(absl::StrCat(name, "=", value));
  }
  for (const auto& [name, value] : before) {
    if (after.count(name) == 0) changes.push_back(name);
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

// `socket` may be -1.
absl::StatusOr<std::unique_ptr<Child>> SpawnPreloaded(
    os::Command command, const os::Descriptor& library, int socket,
    os::Guardian* guardian) {
  command.fills_low_descriptors = false;  // The library has a better way.
  command.inherited = {library.get()};
  if (socket >= 0) command.inherited.push_back(socket);
  // The loader knows a library by its path. With the usual spelling, a test
  // that loads a descriptor of its own might be handed ours.
  command.variables["LD_PRELOAD"] =
      absl::StrCat("/proc/self/fd/./", library.get());
  command.variables[preload::kVariable] =
      absl::StrCat(socket, " ", library.get());
  if (guardian != nullptr) guardian->Start();
  return SpawnChild(command, guardian);
}

}  // namespace

bool TakesPreloading(const os::Command& command) {
  // Another preloaded library may want the same functions.
  return command.launcher.empty() &&
         command.variables.count("LD_PRELOAD") == 0 &&
         KindOfProgram(command.program).takes_library;
}

absl::StatusOr<std::shared_ptr<Standby>> Standby::Start(
    const os::Command& command, const os::Descriptor& library,
    const std::string& folder, os::Guardian* guardian) {
  if (!TakesPreloading(command)) return nullptr;
  absl::StatusOr<LogReader> log = LogReader::Open(folder, {});
  if (!log.ok()) return log.status();
  auto ends = os::SocketPair();
  if (!ends.ok()) return ends.status();
  os::Command preloaded = command;
  preloaded.output = log->outlet();
  absl::StatusOr<std::unique_ptr<Child>> child = SpawnPreloaded(
      std::move(preloaded), library, ends->second.get(), guardian);
  if (!child.ok()) return child.status();
  log->CloseOutlet();
  std::shared_ptr<Standby> standby(
      new Standby(command, *std::move(log), guardian));
  standby->socket_ = std::move(ends->first);
  standby->child_ = *std::move(child);
  return standby;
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
  // First, so that what it said before its end is read.
  const bool has_ended = child_->End().has_value();
  if (os::Receive(socket_, os::Wait::kNo, inbox_) == os::Received::kEnd ||
      has_ended)
    state_ = State::kGoingOn;
  log_.Drain();
  const auto ready = TakeWhole<preload::Ready>(inbox_);
  if (!ready) return;
  // A library's initialiser may have started a program before ours could hide.
  takes_library_ = ready->process == child_->family().process;
  // Each process is to show all that its start-up has printed.
  state_ = state_ == State::kStarting && takes_library_ && ready->waits &&
                   log_.file().Size() <= kOutputEdgeBytes
               ? State::kWaiting
               : State::kGoingOn;
  memory_ = ready->memory;
  names_ = absl::StrSplit(
      absl::string_view(ready->names.data(), ready->names.size()), '\0',
      absl::SkipEmpty());
}

void Standby::Signal(os::GroupSignal signal) const {
  if (child_) os::Signal(child_->family(), signal);
}

std::pair<std::unique_ptr<Child>, LogReader> Standby::LetGoOn() {
  socket_.Close();
  state_ = State::kGone;
  return {std::move(child_), std::move(log_)};
}

bool Standby::CanRun(const os::Command& command) const {
  const std::vector<std::string> changes =
      Changes(command_.variables, command.variables);
  const auto matters = [&](const std::string& change) {
    const std::string name = change.substr(0, change.find('='));
    return DependsOn(name) && !HasFlagFor(name, command);
  };
  return command.program == command_.program &&
         command.folder == command_.folder && command.launcher.empty() &&
         command.runs_tests == command_.runs_tests &&
         std::none_of(changes.begin(), changes.end(), matters);
}

bool Standby::Send(preload::Order::Kind kind, const os::Command& command,
                   LogReader& log) {
  preload::Order order;
  order.kind = kind;
  order.writes_stacks = writes_stacks_;
  if (const auto free =
          std::find_if_not(groups_.begin(), groups_.end(), os::Process::IsHeld);
      free != groups_.end()) {
    order.free_group = *free;
    groups_.erase(free);
  }
  std::vector<int> descriptors = {command.output};
  descriptors.insert(descriptors.end(), command.inherited.begin(),
                     command.inherited.end());
  std::copy(descriptors.begin(), descriptors.end(), order.numbers.begin());
  order.numbers.front() = 1;
  std::string bytes(sizeof order, '\0');
  size_t list = 0;
  for (const std::vector<std::string>& texts :
       {command.arguments, Changes({}, command.variables),
        Changes(command_.variables, command.variables)}) {
    const size_t start = bytes.size();
    for (const std::string& text : texts)
      bytes.append(text.c_str(), text.size() + 1);
    order.bytes.at(list++) = static_cast<uint32_t>(bytes.size() - start);
  }
  std::memcpy(bytes.data(), &order, sizeof order);
  log.Append(log_.file().Read(0, log_.file().Size()));
  return os::Send(socket_, bytes, descriptors);
}

absl::StatusOr<std::unique_ptr<Child>> Standby::Fork(preload::Order::Kind kind,
                                                     const os::Command& command,
                                                     LogReader& log) {
  if (!Send(kind, command, log)) {
    Kill();
    return SpawnChild(command, guardian_);
  }
  // At once, or the new process might be reaped as an orphan.
  std::optional<preload::Forked> forked;
  while (!forked && os::AwaitBytes(socket_, kTimeToFork) &&
         os::Receive(socket_, os::Wait::kNo, inbox_) != os::Received::kEnd)
    forked = TakeWhole<preload::Forked>(inbox_);
  if (!forked) {
    Kill();
    return absl::AbortedError(absl::StrCat(
        "cannot fork ", command.program,
        ": its process does not answer; try --parallel_launch=exec"));
  }
  if (forked->group > 0 && !forked->is_tended) groups_.push_back(forked->group);
  if (forked->process > 0)
    return ChildFor(os::Process::Adopted({forked->process, forked->group},
                                         forked->is_tended),
                    guardian_);
  errno = -forked->process;
  return os::Failure("cannot fork " + command.program);
}

absl::StatusOr<std::unique_ptr<Child>> Standby::ForkBriefly(
    const os::Command& command, LogReader& log) {
  return state_ == State::kWaiting
             ? Fork(preload::Order::Kind::kForkBriefly, command, log)
             : SpawnChild(command, guardian_);
}

absl::StatusOr<std::unique_ptr<Child>> Standby::Run(const os::Command& command,
                                                    LogReader& log,
                                                    bool writes_stacks) {
  if (state_ != State::kWaiting) return nullptr;
  writes_stacks_ = writes_stacks;
  if (!CanRun(command)) {
    Dismiss();
    return nullptr;
  }
  if (is_template_) {
    static uint64_t forks = 0;
    last_use_ = ++forks;
    return Fork(preload::Order::Kind::kFork, command, log);
  }
  std::unique_ptr<Child> child;
  if (Send(preload::Order::Kind::kBecome, command, log))
    child = std::move(child_);
  Kill();
  return child;
}

void Standby::Dismiss(OnEnd on_end) {
  if (state_ != State::kWaiting) return;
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
    child = library != nullptr && TakesPreloading(command)
                ? SpawnPreloaded(command, *library, -1, guardian)
                : SpawnChild(command, guardian);
  }
  log.CloseOutlet();
  return child;
}

}  // namespace gtest_parallel::internal
