// The public functions, and the choice of this process's role.
#include "gtest_parallel/gtest_parallel.h"

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include "gtest_parallel/bridge/flags.h"
#include "gtest_parallel/bridge/listener.h"
#include "gtest_parallel/bridge/subtests.h"
#include "gtest_parallel/command_line.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/own_run.h"
#include "gtest_parallel/protocol/variables.h"
#include "gtest_parallel/worker/hooks.h"
#include "gtest_parallel/worker/worker.h"

namespace gtest_parallel::internal {
namespace {

struct State {
  State() {
    const std::optional<std::string> text = os::GetVariable(kErrandVariable);
    if (text) errand = ParseErrand(*text);
    os::UnsetVariable(kErrandVariable);
  }

  template <typename Kind>
  const Kind* ErrandIf() const {
    return errand ? std::get_if<Kind>(&*errand) : nullptr;
  }

  std::optional<Errand> errand;  // None for the coordinator.
  std::vector<Annotation> annotations;
  bool initialised = false;
  bool has_run = false;
  std::optional<CommandLine> command_line;  // The coordinator's alone.
};

// Usable from static initialisers and destructors.
State& Own() {
  static auto& state = *new State;
  return state;
}

std::vector<char*> Initialise(std::vector<std::string> arguments) {
  State& state = Own();
  os::OpenClosedStandardStreams();
  if (const Describe* describe = state.ErrandIf<Describe>();
      describe != nullptr && describe->version != kProtocolVersion) {
    os::Touch(describe->path).IgnoreError();
    state.errand = ActStock();
  }
  const bool is_death_test =
      FlagValue(arguments, "internal_run_death_test").has_value();
  if (is_death_test) state.errand = ActStock();
  if (const Role* role = state.ErrandIf<Role>())
    PrepareToServe(*role, arguments.front());
  InstallListener();
  if (state.errand) {
    RemoveParallelFlags(arguments);
    return InitGoogleTest(arguments);
  }
  absl::StatusOr<CommandLine> command_line = ReadCommandLine(
      arguments.front(), {arguments.begin() + 1, arguments.end()});
  if (!command_line.ok()) std::exit(Refuse(command_line.status()));
  state.command_line = *std::move(command_line);
  return state.command_line->unread;
}

int PlayRole() {
  State& state = Own();
  if (!state.initialised || std::exchange(state.has_run, true)) {
    return Refuse(absl::FailedPreconditionError(
        "call gtest_parallel::Init(&argc, argv), and then RunAllTests() once"));
  }
  if (const Role* role = state.ErrandIf<Role>()) {
    Serve(*role);
    return kExitPassed;
  }
  if (const Describe* describe = state.ErrandIf<Describe>())
    return DescribeOwnTests(describe->path, state.annotations);
  if (state.errand) {
    WarmUp();
    return RunAsStock();
  }
  if (state.command_line->wants_help) return kExitPassed;
  return CoordinateOwnTests(*state.command_line, state.annotations);
}

WorkerInfo OwnInfo(WorkerInputs inputs) {
  return {os::GetVariable(kWorkerVariable).value_or(""),
          os::GetVariable(kUuidVariable).value_or(""), std::move(inputs)};
}

}  // namespace

bool AddAnnotation(const char* text, const char* file, int line) {
  Own().annotations.push_back({text, file, line});
  return true;
}

SubtestScope::SubtestScope(const char* file, int line,
                           const testing::Message& name)
    : trace_(file, line, name.GetString()),
      id_(BeginSubtest(name.GetString())),
      exceptions_in_flight_(std::uncaught_exceptions()) {}

SubtestScope::~SubtestScope() {
  EndSubtest(id_, std::uncaught_exceptions() > exceptions_in_flight_);
}

}  // namespace gtest_parallel::internal

namespace gtest_parallel {

void Init(int* argc, char** argv) {
  if (*argc < 1 || std::exchange(internal::Own().initialised, true)) return;
  const std::vector<char*> unread = internal::Initialise({argv, argv + *argc});
  // No more are left than were given: a flag file holds only flags that are
  // taken.
  const int count = std::min(*argc, static_cast<int>(unread.size()));
  std::copy_n(unread.begin(), count, argv);
  if (count < *argc) argv[count] = nullptr;
  *argc = count;
}

int RunAllTests() { return internal::PlayRole(); }

bool IsWorker() {
  const internal::State& state = internal::Own();
  return state.ErrandIf<internal::Role>() != nullptr ||
         (internal::IsDeathTestChild() &&
          internal::os::GetVariable(internal::kWorkerVariable));
}

bool OnWorkerProvision(std::function<WorkerInputs(const WorkerInfo&)> hook) {
  internal::RegisteredHooks().provision.emplace_back(
      [hook = std::move(hook)](WorkerInputs& inputs) {
        for (auto& [key, value] : hook(internal::OwnInfo(inputs)))
          inputs[key] = std::move(value);
      });
  return true;
}

bool OnWorkerDown(std::function<void(const WorkerInfo&)> hook) {
  internal::RegisteredHooks().down.emplace_back(
      [hook = std::move(hook)](const WorkerInputs& inputs) {
        hook(internal::OwnInfo(inputs));
      });
  return true;
}

std::string WorkerInput(const std::string& key) {
  const WorkerInputs inputs = internal::OwnInputs();
  if (const auto input = inputs.find(key); input != inputs.end())
    return input->second;
  ADD_FAILURE() << "no provision hook has returned the input \"" << key << "\"";
  return "";
}

bool OnWarmUp(std::function<void()> hook) {
  internal::RegisteredHooks().warm_up.push_back(std::move(hook));
  return true;
}

}  // namespace gtest_parallel
