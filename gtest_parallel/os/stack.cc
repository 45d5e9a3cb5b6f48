#include "gtest_parallel/os/stack.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <string>
#include <vector>

#include "absl/debugging/symbolize.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/platform.h"
#include "gtest_parallel/os/stack_writer.h"

#if GTEST_PARALLEL_LINUX
#include <sys/ptrace.h>
#include <sys/user.h>

// Null unless the program is built with a sanitizer.
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*)());
extern "C" [[gnu::weak]] const char* __sanitizer_get_report_path();
#endif

namespace gtest_parallel::internal::os {
namespace {

char* log_name = nullptr;
size_t log_name_size = 0;

#if GTEST_PARALLEL_LINUX
const char* (*report_path)() = nullptr;

void OnSanitizerDeath() {
  const int log = StackWriter::Log();
  if (log < 0) return;
  StackWriter::FlushStdout();
  StackWriter::WriteCapturedStderr(log);
  // Its options may be built in, where the coordinator cannot see them.
  const char* const path = report_path == nullptr ? nullptr : report_path();
  // No call of libc's, which the sanitizer would intercept.
  for (size_t i = 0; path != nullptr && i < log_name_size && path[i] != 0; ++i)
    log_name[i] = path[i];
}

// Before the program's own initialisers, so that a callback of theirs wins.
[[gnu::constructor(101)]] void WatchSanitizer() {
  if (__sanitizer_set_death_callback == nullptr) return;
  __sanitizer_set_death_callback(OnSanitizerDeath);
  report_path = __sanitizer_get_report_path;
}
#endif

#if GTEST_PARALLEL_LINUX
// Not if its process has no handler yet, or the thread blocks the signal.
bool WillAnswer(const std::string& task) {
  const std::string status = ReadFile(task + "/status", 1U << 16U).value_or("");
  const auto has_request = [&](absl::string_view field) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(status, field);
    uint64_t signals = 0;
    return absl::SimpleHexAtoi(parts.second.substr(0, parts.second.find('\n')),
                               &signals) &&
           (signals >> (kStackRequest - 1U) & 1U) != 0;
  };
  return has_request("SigCgt:") && !has_request("SigBlk:");
}
#endif

// It may be our child, or that of a process which reaps it at once.
bool IsGone(pid_t process) {
  siginfo_t end = {};
  waitid(P_PID, static_cast<id_t>(process), &end, WEXITED | WNOHANG | WNOWAIT);
  return end.si_pid != 0 || kill(process, 0) != 0;
}

// Calls `prepare` with each thread, and then asks it. Returns how many answers
// to expect.
template <typename Prepare>
size_t AskThreads(pid_t process, [[maybe_unused]] const Prepare& prepare) {
  if (process <= 1) return 0;
#if GTEST_PARALLEL_LINUX
  const std::vector<std::string> tasks =
      EntriesOf(absl::StrCat("/proc/", process, "/task"));
  size_t answers = 0;
  for (const std::string& task : tasks) {
    pid_t thread = 0;
    if (!absl::SimpleAtoi(BaseName(task), &thread)) continue;
    if (WillAnswer(task)) ++answers;
    prepare(thread);
    syscall(SYS_tgkill, process, thread, kStackRequest);
  }
  if (!tasks.empty()) return answers;
#endif
  return kill(process, kStackRequest) == 0 ? 1 : 0;
}

// A handler makes sleep() and poll() return early, which could fail a test. So
// this stops the thread, and sets it back to the start of the call that it
// waits in. It goes on when the calling thread has ended.
void HoldBeforeItsCall([[maybe_unused]] pid_t thread) {
#if GTEST_PARALLEL_LINUX && defined(__x86_64__)
  if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) return;
  ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  user_regs_struct state = {};
  for (int tries = 0; ptrace(PTRACE_GETREGS, thread, nullptr, &state) != 0;
       ++tries) {
    if (tries == 500) return;
    Nap(std::chrono::microseconds(200));
  }
  // The kernel's codes for a call that is to be restarted are 512 to 516.
  const uint64_t error = -state.rax;
  if (static_cast<int64_t>(state.orig_rax) < 0 ||
      (error != EINTR && (error < 512 || error > 516)))
    return;
  state.rip -= 2;  // The length of `syscall`.
  state.rax = std::exchange(state.orig_rax, UINT64_MAX);
  ptrace(PTRACE_SETREGS, thread, nullptr, &state);
#endif
}

struct Sample {
  pid_t process;
  std::string path;
  bool may_be_traced;
  size_t threads;
};

void* AskForSamples(void* samples) {
  for (Sample& sample : *static_cast<std::vector<Sample>*>(samples)) {
    if (sample.process <= 0 || !Touch(sample.path).ok()) continue;
    LetAnyUserWrite(sample.path);
    sample.threads = AskThreads(sample.process, [&](pid_t thread) {
      if (sample.may_be_traced) HoldBeforeItsCall(thread);
    });
  }
  return nullptr;
}

}  // namespace

void NameSanitizerLogIn(char* place, size_t size) {
  log_name = place;
  log_name_size = size;
}

void WriteStacksTo(int descriptor) {
  StackWriter::Install(descriptor, absl::Symbolize);
}

void RequestLastStacks(pid_t process, const std::string& stem) {
  RemoveFile(absl::StrCat(stem, process));
  AskThreads(process, [](pid_t /*thread*/) {});
}

std::vector<std::string> SampleStacks(
    const std::vector<pid_t>& processes, const std::string& stem,
    bool (*is_sanitized)(const std::string& program)) {
  const Stall stall;
  std::vector<Sample> samples;
  samples.reserve(processes.size());
  for (const pid_t process : processes) {
    // LeakSanitizer traces its process at exit, and fails it if another does.
    samples.push_back({process, absl::StrCat(stem, process),
                       !is_sanitized(absl::StrCat("/proc/", process, "/exe")),
                       0});
  }
  // A tracer that ends lets go of all it holds, whatever state they are in.
  if (pthread_t tracer = {};
      pthread_create(&tracer, nullptr, AskForSamples, &samples) == 0)
    pthread_join(tracer, nullptr);

  // Elsewhere it is not known whether an answer will come at all.
  const auto deadline =
      MonotonicNow() +
      std::chrono::milliseconds(GTEST_PARALLEL_LINUX != 0 ? 2000 : 150);
  std::vector<std::string> texts;
  for (const Sample& sample : samples) {
    std::string& text = texts.emplace_back();
    // The file stays, for a thread that answers late.
    for (;; Nap(std::chrono::milliseconds(5))) {
      const bool is_late = MonotonicNow() >= deadline;
      const bool is_gone = sample.threads == 0 || IsGone(sample.process);
      text = ReadFile(sample.path, size_t{1} << 26U).value_or("");
      const std::vector<absl::string_view> stacks =
          absl::StrSplit(text, "\n\n");
      if (stacks.size() > sample.threads || is_late || is_gone) break;
    }
  }
  return texts;
}

}  // namespace gtest_parallel::internal::os
