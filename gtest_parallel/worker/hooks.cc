#include "gtest_parallel/worker/hooks.h"

#include <exception>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {
namespace {

WorkerInputs CallEach(const Hooks& hooks, bool provisions) {
  const std::string id = os::GetVariable(kWorkerVariable).value_or("");
  const std::string uuid = os::GetVariable(kUuidVariable).value_or("");
  WorkerInputs inputs = provisions ? WorkerInputs() : OwnInputs();
  if (provisions) {
    for (const Hooks::Hook& hook : hooks.provision) hook(id, uuid, inputs);
    return inputs;
  }
  for (auto hook = hooks.down.rbegin(); hook != hooks.down.rend(); ++hook)
    (*hook)(id, uuid, inputs);
  return {};
}

}  // namespace

WorkerInputs OwnInputs() {
  return ParseInputs(os::GetVariable(kInputsVariable).value_or(""));
}

void RunHooks(const Hooks& hooks, bool provisions, Listener& listener,
              Host& host) {
  const size_t assertions_before = listener.AssertionsOutsideSuites().size();
  ListenFor(&host);
  HookReturned returned;
#if defined(__cpp_exceptions)
  try {
    returned.inputs = CallEach(hooks, provisions);
  } catch (const std::exception& error) {
    listener.Fail(absl::StrCat("it threw an exception: ", error.what()));
  }
#else
  returned.inputs = CallEach(hooks, provisions);
#endif
  const size_t size = FormatInputs(returned.inputs).size() / 4 * 3;
  if (size > kMaxInputBytes) {
    listener.Fail(absl::StrCat("it returned ", size,
                               " bytes, past the limit of ", kMaxInputBytes,
                               "; return the path of a file instead"));
  }
  if (listener.AssertionsOutsideSuites().size() == assertions_before)
    host.Tell(std::move(returned));
  ListenFor(nullptr);
}

void WarmUp(Hooks& hooks) {
  for (const auto& hook : std::exchange(hooks.warm_up, {})) hook();
}

}  // namespace gtest_parallel::internal
