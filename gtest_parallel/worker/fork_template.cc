#include "gtest_parallel/worker/fork_template.h"

#include <cstdio>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/str_split.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/fork_server.h"
#include "gtest_parallel/os/high_descriptors.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/protocol/variables.h"
#include "gtest_parallel/worker/socket_host.h"

namespace gtest_parallel::internal {

WorkerRole ServeAsTemplate(const WorkerRole& role) {
  // Each worker is sent its own.
  os::Adopt(role.log).Close();
  os::Adopt(role.claims).Close();
  std::fflush(nullptr);
  const os::ForkRequest request = os::ForkServer::Serve(
      role.socket,
      {os::OwnProcessId(), os::ThreadCount() > 1 ? os::ForkObstacle::kThread
                                                 : os::ForkObstacle::kNone},
      [] { return true; });
  // What the template has built is the workers' to destroy and check for leaks.
  if (request.arguments == nullptr) os::ExitNow(0);

  WorkerRole own;
  const absl::string_view changes(request.changes(), request.order.bytes[2]);
  for (const absl::string_view change :
       absl::StrSplit(changes, '\0', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> variable =
        absl::StrSplit(change, absl::MaxSplits('=', 1));
    if (variable.first == kRoleVariable) {
      own = std::get<WorkerRole>(ParseRole(variable.second).value());
    } else {
      os::SetVariable(variable.first, variable.second);
    }
  }
  const auto [output, socket, log, claims] = request.descriptors;
  if (claims < 0) GiveUp("a forked worker has too many open files");
  os::SendOutputTo(os::Adopt(output).get());
  own.socket = os::MoveOutOfReach(socket);
  own.log = os::MoveOutOfReach(log);
  own.claims = os::MoveOutOfReach(claims);
  return own;
}

}  // namespace gtest_parallel::internal
