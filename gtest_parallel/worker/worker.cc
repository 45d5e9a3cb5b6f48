#include "gtest_parallel/worker/worker.h"

#include <utility>

#include "gtest_parallel/bridge/flags.h"
#include "gtest_parallel/bridge/inventory.h"
#include "gtest_parallel/bridge/runner.h"
#include "gtest_parallel/model/matching.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/stack.h"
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
  for (const int descriptor : {role.socket, role.log, role.claims})
    os::Adopt(descriptor).Release();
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
