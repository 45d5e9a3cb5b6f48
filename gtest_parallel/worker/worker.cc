#include "gtest_parallel/worker/worker.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/bridge/flags.h"
#include "gtest_parallel/bridge/inventory.h"
#include "gtest_parallel/bridge/runner.h"
#include "gtest_parallel/model/matching.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/stack.h"
#include "gtest_parallel/os/started_under.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/worker/fork_template.h"
#include "gtest_parallel/worker/hooks.h"
#include "gtest_parallel/worker/socket_host.h"

namespace gtest_parallel::internal {
namespace {

// Below this function, a stack holds only GoogleTest's frames and ours.
constexpr const char* kStackBoundary = "testing::internal::Handle";

// Makes sure that each id means the same test here as to the coordinator.
void Verify(Inventory& inventory, const Role& role, SocketHost& host) {
  Collected collected;
  if (inventory.collection_hash != role.collection_hash ||
      inventory.parameters_hash != role.parameters_hash) {
    absl::StatusOr<Matching> matching =
        Match(host.CoordinatorsCatalog(), CatalogOf(inventory));
    if (!matching.ok()) {
      host.Tell(Misbehaved{PhaseName(Phase::kCollection),
                           std::string(matching.status().message())});
      os::ExitNow(kExitBroken);
    }
    Renumber(inventory, *matching);
    collected.shifted_suites = std::move(matching->shifted_suites);
  }
  host.Tell(std::move(collected));
}

[[noreturn]] void ServeAsHook(const Role& role) {
  SocketHost host(role);
  SilenceGoogleTest();
  (role.kind == Role::Kind::kProvisionHook ? RunProvisionHooks
                                           : RunDownHooks)(host);
  // The rest of main and static destructors might undo the hook's work.
  os::ExitNow(0);
}

}  // namespace

void PrepareToServe(const Role& role, const std::string& program) {
  if (const int ranks = os::MpiRanks().value_or(1); ranks > 1) {
    GiveUp(absl::StrCat("the launcher has started ", ranks,
                        " MPI ranks as one worker; give mpirun the test binary "
                        "itself, and it runs in process"));
  }
  for (const int descriptor : {role.socket, role.log, role.claims}) {
    if (os::Adopt(descriptor).Release() < 0)
      GiveUp("a worker's descriptors are closed; a launcher must pass them on");
  }
  os::SetProcessName(os::BaseName(program));
  os::UnbufferStdout();
  os::WriteStacksTo(role.log, kStackBoundary);
}

void Serve(Role role) {
  if (role.kind == Role::Kind::kProvisionHook ||
      role.kind == Role::Kind::kDownHook)
    ServeAsHook(role);
  SilenceGoogleTest();
  WarmUp();
  Inventory inventory = TakeInventory();
  if (role.kind == Role::Kind::kTemplate) {
    role = ServeAsTemplate(role);
    os::WriteStacksTo(role.log, kStackBoundary);
  }
  // Never destroyed: a static destructor may yet fail an assertion.
  static auto& host = *new SocketHost(role);
  Verify(inventory, role, host);
  RunLeases(host, inventory, role.seed, role.shuffled);
  host.Tell(PhaseEntered{Phase::kExit, 0});
}

}  // namespace gtest_parallel::internal
