#include "gtest_parallel/os/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/clock.h"

namespace gtest_parallel::internal::os {
namespace {

std::atomic<int> wake_descriptor{-1};
std::atomic<int> first_end_signal{0};
// Whether SIGTSTP has come, and no SIGCONT since.
std::atomic<bool> is_to_stop{false};
const SignalWatch* current_watch = nullptr;

void Wake(int signal) {
  const int saved = errno;
  if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) {
    int none = 0;
    first_end_signal.compare_exchange_strong(none, signal);
  }
  if (signal == SIGTSTP || signal == SIGCONT) is_to_stop = signal == SIGTSTP;
  const auto byte = static_cast<unsigned char>(signal);
  // If the pipe is full, the loop has been woken already.
  [[maybe_unused]] const ssize_t written = write(wake_descriptor, &byte, 1);
  errno = saved;
}

Signals Drain(int reader) {
  Signals signals;
  std::array<unsigned char, 256> bytes = {};
  ssize_t count = 0;
  while ((count = read(reader, bytes.data(), bytes.size())) > 0) {
    std::for_each_n(bytes.begin(), count, [&](int signal) {
      if (signal == SIGCHLD) {
        signals.child_ended = true;
      } else if (signal == SIGQUIT) {
        signals.status_wanted = true;
      } else if (signal == SIGTSTP) {
        signals.suspend_wanted = true;
      } else if (signal != SIGCONT) {
        signals.end_wanted = signal;
      }
    });
  }
  return signals;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SignalWatch>> SignalWatch::Start() {
  std::array<int, 2> ends = {};
  if (pipe(ends.data()) != 0) return Failure("cannot make a pipe");
  for (const int end : ends) {
    fcntl(end, F_SETFD, FD_CLOEXEC);
    fcntl(end, F_SETFL, O_NONBLOCK);
  }
  return std::unique_ptr<SignalWatch>(
      new SignalWatch(Descriptor(ends[0]), Descriptor(ends[1])));
}

SignalWatch::SignalWatch(Descriptor reader, Descriptor writer)
    : reader_(std::move(reader)), writer_(std::move(writer)) {
  current_watch = this;
  wake_descriptor = writer_.get();
  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP,
                           SIGCONT, SIGPIPE, SIGXFSZ}) {
    struct sigaction old = {};
    sigaction(signal, nullptr, &old);
    // An ignored SIGCHLD would discard the statuses of our workers.
    if (old.sa_handler == SIG_IGN && signal != SIGCHLD) continue;
    struct sigaction action = {};
    action.sa_handler = signal == SIGPIPE || signal == SIGXFSZ ? SIG_IGN : Wake;
    action.sa_flags = signal == SIGCONT ? SA_RESTART : SA_NOCLDSTOP;
    // The later of these two must be noted last.
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGTSTP);
    sigaddset(&action.sa_mask, SIGCONT);
    sigaction(signal, &action, nullptr);
    sigaddset(&watched, signal);
    replaced_.emplace_back(signal, old);
  }
  sigprocmask(SIG_UNBLOCK, &watched, &old_mask_);
}

SignalWatch::~SignalWatch() {
  sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
  for (const auto& [signal, action] : replaced_)
    sigaction(signal, &action, nullptr);
  wake_descriptor = -1;
  current_watch = nullptr;
}

Signals SignalWatch::Wait(std::vector<int>& descriptors,
                          std::chrono::nanoseconds timeout) {
  // poll() refuses more entries than the descriptor limit, unused ones too.
  std::vector<pollfd> entries = {{reader_.get(), POLLIN, 0}};
  for (const int descriptor : descriptors) {
    if (descriptor >= 0) entries.push_back({descriptor, POLLIN, 0});
  }
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(
      std::clamp<std::chrono::nanoseconds>(timeout, {}, std::chrono::hours(1)));
  int wait = static_cast<int>(milliseconds.count());
  // After a signal, look again: whoever checks timers next must first have
  // heard all that has been said.
  while (poll(entries.data(), static_cast<nfds_t>(entries.size()), wait) < 0 &&
         errno == EINTR)
    wait = 0;
  size_t next = 1;
  for (int& descriptor : descriptors) {
    if (descriptor >= 0 && entries[next++].revents == 0) descriptor = -1;
  }
  return entries[0].revents == 0 ? Signals() : Drain(reader_.get());
}

BlockedSignals::BlockedSignals() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &old_mask_);
}

BlockedSignals::~BlockedSignals() {
  sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
}

void BlockedSignals::HandOverToProgram() {
  sigset_t pending;
  sigpending(&pending);
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction now = {};
    if (sigaction(signal, nullptr, &now) != 0) continue;
    bool ignored = now.sa_handler == SIG_IGN;
    if (current_watch != nullptr) {
      for (const auto& [replaced, old] : current_watch->replaced_) {
        if (replaced == signal) ignored = old.sa_handler == SIG_IGN;
      }
    }
    // A test that starts a process needs its status.
    if (signal == SIGCHLD) ignored = false;
    // To ignore a signal discards it.
    if (sigismember(&pending, signal) == 1) {
      std::signal(signal, SIG_IGN);
    } else if (now.sa_handler == (ignored ? SIG_IGN : SIG_DFL)) {
      continue;
    }
    std::signal(signal, ignored ? SIG_IGN : SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

UnheededInterrupts::UnheededInterrupts() {
  // Unlike SIG_IGN, a handler is not passed on to a program.
  struct sigaction nothing = {};
  nothing.sa_handler = [](int /*signal*/) {};
  sigaction(SIGINT, &nothing, &interrupt_);
  sigaction(SIGQUIT, &nothing, &quit_);
}

UnheededInterrupts::~UnheededInterrupts() {
  sigaction(SIGINT, &interrupt_, nullptr);
  sigaction(SIGQUIT, &quit_, nullptr);
}

int EndSignal() { return first_end_signal; }

void EndForBrokenPipe() {
  int none = 0;
  first_end_signal.compare_exchange_strong(none, SIGPIPE);
}

void SuspendSelf() {
  const Stall stall;
  // SIGTSTP would be discarded in a process group that no shell controls.
  if (is_to_stop.exchange(false)) raise(SIGSTOP);
}

void DieBySignal(int signal) {
  std::fflush(nullptr);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);  // A container's first process cannot be killed so.
}

std::string SignalName(int signal) {
  static constexpr std::array<std::pair<int, const char*>, 20> kNames = {
      {{SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"},
       {SIGILL, "SIGILL"},   {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"},
       {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"},
       {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"},
       {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"},
       {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}, {SIGVTALRM, "SIGVTALRM"},
       {SIGPROF, "SIGPROF"}, {SIGSYS, "SIGSYS"}}};
  for (const auto& [number, name] : kNames) {
    if (number == signal) return name;
  }
  return absl::StrCat("signal ", signal);
}

}  // namespace gtest_parallel::internal::os
