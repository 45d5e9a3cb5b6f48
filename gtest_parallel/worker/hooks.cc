#include "gtest_parallel/worker/hooks.h"

#include <exception>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/bridge/listener.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {
namespace {

WorkerInputs Call(const std::function<WorkerInputs()>& hooks) {
#if defined(__cpp_exceptions)
  try {
    return hooks();
  } catch (const std::exception& error) {
    FailOutsideTests(absl::StrCat("it threw an exception: ", error.what()));
    return {};
  }
#else
  return hooks();
#endif
}

// Runs `hooks`, with the listener telling `host` of their failures.
void Run(Host& host, const std::function<WorkerInputs()>& hooks) {
  const size_t parts_before = PartsOutsideSuites().size();
  ListenFor(&host);
  HookReturned returned = {Call(hooks)};
  const size_t size = FormatInputs(returned.inputs).size() / 4 * 3;
  if (size > kMaxInputBytes) {
    FailOutsideTests(absl::StrCat("it returned ", size,
                                  " bytes, past the limit of ", kMaxInputBytes,
                                  "; return the path of a file instead"));
  }
  if (PartsOutsideSuites().size() == parts_before)
    host.Tell(std::move(returned));
  ListenFor(nullptr);
}

}  // namespace

Hooks& RegisteredHooks() {
  static auto& hooks = *new Hooks;
  return hooks;
}

WorkerInputs OwnInputs() {
  return ParseInputs(os::GetVariable(kInputsVariable).value_or(""));
}

void RunProvisionHooks(Host& host) {
  Run(host, [] {
    WorkerInputs inputs;
    for (const auto& hook : RegisteredHooks().provision) hook(inputs);
    return inputs;
  });
}

void RunDownHooks(Host& host) {
  Run(host, [] {
    const auto& hooks = RegisteredHooks().down;
    for (auto hook = hooks.rbegin(); hook != hooks.rend(); ++hook)
      (*hook)(OwnInputs());
    return WorkerInputs();
  });
}

void WarmUp() {
  for (const auto& hook : std::exchange(RegisteredHooks().warm_up, {})) hook();
}

}  // namespace gtest_parallel::internal
