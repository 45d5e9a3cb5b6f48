#include "gtest_parallel/worker/worker.h"

#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/matching.h"
#include "gtest_parallel/os/high_descriptors.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/stack.h"
#include "gtest_parallel/os/started_under.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/worker/fork_template.h"
#include "gtest_parallel/worker/hooks.h"
#include "gtest_parallel/worker/own_tests.h"
#include "gtest_parallel/worker/socket_host.h"

namespace gtest_parallel::internal {
namespace {

// Makes sure that each id means the same test here as to the coordinator.
void Verify(const Binary& own, const Bridge& bridge, const WorkerRole& role,
            SocketHost& host) {
  Collected collected;
  if (own.collection_hash != role.collection_hash ||
      own.parameters_hash != role.parameters_hash) {
    absl::StatusOr<Matching> matching =
        Match(host.CoordinatorsCatalog(), OwnCatalog(bridge));
    if (!matching.ok()) {
      host.Tell(Misbehaved{PhaseName(Phase::kCollection),
                           std::string(matching.status().message())});
      os::ExitNow(kExitBroken);
    }
    bridge.inventory.Renumber(matching->suites, matching->tests);
    collected.shifted_suites = std::move(matching->shifted_suites);
  }
  host.Tell(std::move(collected));
}

}  // namespace

void PrepareToServe(WorkerRole& role, const std::string& program) {
  if (const int ranks = os::MpiRanks().value_or(1); ranks > 1) {
    GiveUp(absl::StrCat("the launcher has started ", ranks,
                        " MPI ranks as one worker; give mpirun the test binary "
                        "itself, and it runs in process"));
  }
  for (int* descriptor : {&role.socket, &role.log, &role.claims}) {
    *descriptor = os::MoveOutOfReach(*descriptor);
    if (os::Adopt(*descriptor).Release() < 0)
      GiveUp("a worker's descriptors are closed; a launcher must pass them on");
  }
  os::SetProcessName(os::BaseName(program));
  os::BufferStdoutByLines();
  os::WriteStacksTo(role.log);
}

void Serve(WorkerRole role, const Bridge& bridge, Hooks& hooks) {
  bridge.startup.Silence();
  const bool provisions = role.kind == WorkerRole::Kind::kProvisionHook;
  if (provisions || role.kind == WorkerRole::Kind::kDownHook) {
    SocketHost host(role);
    RunHooks(hooks, provisions, bridge.listener, host);
    // The rest of main and static destructors might undo the hook's work.
    os::ExitNow(0);
  }
  WarmUp(hooks);
  bridge.inventory.Take();
  const Binary own = OwnCatalog(bridge, /*with_tests=*/false).binaries.front();
  if (role.kind == WorkerRole::Kind::kTemplate) {
    {
      const os::MutedStdout muted;
      bridge.runner.PrepareForks();
    }
    role = ServeAsTemplate(role);
    os::WriteStacksTo(role.log);
  }
  // Never destroyed: a static destructor may yet fail an assertion.
  static auto& host = *new SocketHost(role);
  Verify(own, bridge, role, host);
  RunLeases(bridge, host, role.seed, role.shuffled);
  host.Tell(PhaseEntered{Phase::kExit, 0});
}

}  // namespace gtest_parallel::internal
