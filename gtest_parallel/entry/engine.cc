// What the public functions do, which depends on this process's role.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/coordinator/session.h"
#include "gtest_parallel/discovery/inputs.h"
#include "gtest_parallel/entry/own_run.h"
#include "gtest_parallel/entry/rounds.h"
#include "gtest_parallel/os/started_under.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/protocol/variables.h"
#include "gtest_parallel/worker/hooks.h"
#include "gtest_parallel/worker/subtests.h"
#include "gtest_parallel/worker/worker.h"

namespace gtest_parallel::internal {
namespace {

std::optional<Role> RoleInVariable() {
  return ParseRole(os::GetVariable(kRoleVariable).value_or(""));
}

bool IsHelperOfTest(const std::vector<std::string>& arguments) {
  // A test may have given its child no variables at all.
  if (os::GetVariable(kRoleVariable) != kStartedByTest &&
      !os::ParentIsSameProgramWith(kRoleVariable))
    return false;
  const std::vector<std::string> variables = SettingVariables();
  return std::none_of(arguments.begin(), arguments.end(), IsParallelFlag) &&
         std::none_of(variables.begin(), variables.end(),
                      [](const std::string& name) {
                        return os::GetVariable(name).has_value();
                      });
}

class ProcessEngine final : public Engine {
 public:
  explicit ProcessEngine(const Bridge& bridge) : bridge_(bridge) {}

  void Init(int* argc, char** argv, bool takes_j) override {
    if (*argc < 1 || std::exchange(initialised_, true)) return;
    std::vector<std::string> arguments;
    for (int i = 0; i < *argc; ++i) {
      takes_j = takes_j && argv[i] != absl::string_view("--");
      const auto jobs =
          takes_j && i > 0 ? TakeJobsFlag(argv, *argc, i) : std::nullopt;
      arguments.push_back(jobs.value_or(argv[i]));
    }
    const std::vector<char*> unread = Read(std::move(arguments));
    // No more are left than were given: a flag file holds only flags that are
    // taken.
    const int count = std::min(*argc, static_cast<int>(unread.size()));
    std::copy_n(unread.begin(), count, argv);
    if (count < *argc) argv[count] = nullptr;
    *argc = count;
  }

  int RunAllTests() override {
    if (!initialised_ || std::exchange(has_run_, true)) {
      return Refuse(
          absl::FailedPreconditionError("call gtest_parallel::Init(&argc, "
                                        "argv), and then RunAllTests() once"));
    }
    if (const auto* worker = RoleIf<WorkerRole>()) {
      Serve(*worker, bridge_, hooks_);
      return kExitPassed;
    }
    if (const auto* describe = RoleIf<Describe>())
      return DescribeOwnTests(describe->path, bridge_, hooks_, annotations_);
    if (role_) {
      WarmUp(hooks_);
      return bridge_.startup.RunAsStock();
    }
    if (command_line_->wants_help) return kExitPassed;
    return CoordinateOwnTests(*command_line_, bridge_, hooks_, annotations_);
  }

  bool IsWorker() const override {
    const std::optional<Role> role = initialised_ ? role_ : RoleInVariable();
    return (role && std::holds_alternative<WorkerRole>(*role)) ||
           (bridge_.startup.IsDeathTestChild() &&
            os::GetVariable(kWorkerVariable));
  }

  Hooks& hooks() override { return hooks_; }
  WorkerInputs Inputs() const override { return OwnInputs(); }
  void AddRule(const char* text, const char* file, int line) override {
    annotations_.push_back({text, file, line});
  }
  uint32_t BeginSubtest(const std::string& name) override {
    return internal::BeginSubtest(name);
  }
  void EndSubtest(uint32_t id, bool by_exception) override {
    internal::EndSubtest(id, by_exception);
  }

 private:
  template <typename Kind>
  Kind* RoleIf() {
    return role_ ? std::get_if<Kind>(&*role_) : nullptr;
  }

  // Returns what is left for the user.
  std::vector<char*> Read(std::vector<std::string> arguments) {
    os::OpenClosedStandardStreams();
    // No sooner: a process that stands by learns its role as main begins.
    role_ = RoleInVariable();
    if (!role_ && IsHelperOfTest(arguments)) role_ = ActStock();
    os::UnsetVariable(kRoleVariable);
    if (const auto* describe = RoleIf<Describe>();
        describe != nullptr && describe->version != kProtocolVersion) {
      os::Touch(describe->path).IgnoreError();
      role_ = ActStock();
    }
    if (FlagValue(arguments, "internal_run_death_test")) role_ = ActStock();
    if (auto* worker = RoleIf<WorkerRole>())
      PrepareToServe(*worker, arguments.front());
    bridge_.listener.Install(HostsObserver());
    if (role_) {
      os::SetVariable(kRoleVariable, kStartedByTest);
      RemoveParallelFlags(arguments);
      return bridge_.startup.Init(arguments);
    }
    absl::StatusOr<CommandLine> command_line =
        ReadCommandLine(bridge_.startup, arguments.front(),
                        {arguments.begin() + 1, arguments.end()});
    if (!command_line.ok()) std::exit(Refuse(command_line.status()));
    if (WantsRounds(command_line->settings) && !command_line->wants_help) {
      // Here, before the rest of main sets up what each run's main will.
      Project project;
      project.self = OwnCommand(arguments, bridge_.startup.OriginalFolder());
      Target target;
      project.place = target.path = project.self.program;
      project.programs = [&] { return ProgramsOf({target}); };
      std::exit(RunRounds(command_line->settings, project));
    }
    command_line_ = *std::move(command_line);
    return command_line_->unread;
  }

  const Bridge& bridge_;
  std::optional<Role> role_;  // None for the coordinator.
  Hooks hooks_;
  std::vector<Annotation> annotations_;
  bool initialised_ = false;
  bool has_run_ = false;
  std::optional<CommandLine> command_line_;  // The coordinator's alone.
};

}  // namespace

Engine& NewEngine(const Bridge& bridge) { return *new ProcessEngine(bridge); }

}  // namespace gtest_parallel::internal
