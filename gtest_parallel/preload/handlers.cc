// Keeps the handlers that write stacks, and their alternate stack, out of the
// program's sight. Wherever it asks, it finds the defaults that it would have
// had without us.

#include "gtest_parallel/preload/library.h"

#if defined(__linux__) && defined(__GLIBC__)

#include <csignal>

#include "gtest_parallel/os/stack_writer.h"

namespace gtest_parallel::internal::preload {
namespace {

using os::StackWriter;
using Action = struct sigaction;
using Handler = void (*)(int);

Next<int(int, const Action*, Action*)> next_sigaction = {"sigaction"};
Next<Handler(int, Handler)> next_signal = {"signal"};
// What `signal` means in strict ISO C.
Next<Handler(int, Handler)> next_sysv_signal = {"__sysv_signal"};
Next<int(const stack_t*, stack_t*)> next_sigaltstack = {"sigaltstack"};

// A program that puts back the default it was shown keeps its stacks.
Handler SetHandler(Next<Handler(int, Handler)>& next, int signal,
                   Handler handler) {
  const Handler old = next.Find()(signal, handler);
  if (handler == SIG_DFL) StackWriter::HandleIfFree(signal);
  return StackWriter::Owns(old) ? SIG_DFL : old;
}

// A handler of the program's must not run on a stack that it never set up.
void GiveUpAlternateStack() {
  stack_t stack = {};
  if (next_sigaltstack.Find()(nullptr, &stack) != 0 ||
      !StackWriter::Owns(stack))
    return;
  stack.ss_flags = SS_DISABLE;
  next_sigaltstack.Find()(&stack, nullptr);
}

}  // namespace

void WriteStacks() {
  next_signal.Find();
  next_sysv_signal.Find();
  StackWriter::Install(STDERR_FILENO, nullptr, next_sigaction.Find());
}

#pragma GCC visibility push(default)
int Sigaction(int signal, const Action* action,
              Action* old) __asm__("sigaction");
Handler Signal(int signal, Handler handler) __asm__("signal");
Handler SysvSignal(int signal, Handler handler) __asm__("__sysv_signal");
int Sigaltstack(const stack_t* stack, stack_t* old) __asm__("sigaltstack");
#pragma GCC visibility pop

int Sigaction(int signal, const Action* action, Action* old) {
  // The two may be one object.
  const Action wanted = action == nullptr ? Action() : *action;
  const int result = next_sigaction.Find()(signal, action, old);
  if (result != 0) return result;
  if (old != nullptr && StackWriter::Owns(old->sa_handler)) *old = {};
  if (action == nullptr) return result;
  if (wanted.sa_handler == SIG_DFL) {
    StackWriter::HandleIfFree(signal);
  } else if ((wanted.sa_flags & SA_ONSTACK) != 0) {
    GiveUpAlternateStack();
  }
  return result;
}

Handler Signal(int signal, Handler handler) {
  return SetHandler(next_signal, signal, handler);
}

Handler SysvSignal(int signal, Handler handler) {
  return SetHandler(next_sysv_signal, signal, handler);
}

int Sigaltstack(const stack_t* stack, stack_t* old) {
  const int result = next_sigaltstack.Find()(stack, old);
  if (result == 0 && old != nullptr && StackWriter::Owns(*old)) {
    *old = {};
    old->ss_flags = SS_DISABLE;
  }
  return result;
}

}  // namespace gtest_parallel::internal::preload

#endif
