#include "gtest_parallel/os/guardian.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/socket.h"

namespace gtest_parallel::internal::os {
namespace {

constexpr size_t kLineBytes = 32;

// The folder is in a variable, so that no command line shows a path that a
// `pkill -f` aimed at the tests would match. Ids from another namespace's /proc
// would name other processes here. The marks come as its stdin, and the list as
// its stdout.
constexpr const char* kScript = R"(exec 3<&1 >/dev/null 2>&1
while read -r mark; do set -- "$@" -e "$mark"; done
while read -r group id; do
  [ -z "$group" ] || kill -s "$SIGNAL" -- "-$group" "-$id" "$id"
done <&3
[ $# -gt 0 ] && [ /proc/self -ef "/proc/$$" ] &&
  grep -lsz "$@" /proc/[0-9]*/environ |
  while IFS=/ read -r _ _ id _; do kill -s "$SIGNAL" -- "-$id" "$id"; done
rm -rf -- "$FOLDER" || { sleep 1; chmod -R u+rwx -- "$FOLDER"; rm -rf -- "$FOLDER"; })";

}  // namespace

absl::StatusOr<Guardian> Guardian::Open(const std::string& folder) {
  absl::StatusOr<Descriptor> list = NamelessMemory(folder);
  if (!list.ok()) return list.status();
  return Guardian(folder, *std::move(list));
}

void Guardian::Start(const char* signal) {
  if (folder_.empty()) return;
  Command command;
  command.program = "/bin/sh";
  command.arguments = {"sh", "-c", kScript};
  command.variables = {
      {"FOLDER", std::exchange(folder_, "")},
      {"SIGNAL", signal},
      {"PATH", "/usr/bin:/bin:" + GetVariable("PATH").value_or("/sbin")}};
  absl::StatusOr<std::pair<Descriptor, Descriptor>> ends = SocketPair();
  if (!ends.ok()) return;
  command.input = ends->second.get();
  command.output = list_.get();
  lifeline_ = std::move(ends->first);
  Send(lifeline_, std::exchange(unsent_marks_, ""));
  if (absl::StatusOr<Process> shell = Process::Spawn(command); shell.ok())
    shell_ = *std::move(shell);
}

void Guardian::Watch(const Family& family) { Replace(0, family); }

void Guardian::Forget(const Family& family) { Replace(family.process, {}); }

void Guardian::Mark(const std::string& variable, const std::string& token) {
  absl::StrAppend(&unsent_marks_, "^", variable, "=.*", token, "\n");
  if (lifeline_.is_open()) Send(lifeline_, std::exchange(unsent_marks_, ""));
}

void Guardian::Replace(pid_t old_process, const Family& family) {
  const auto index = static_cast<size_t>(
      std::find(processes_.begin(), processes_.end(), old_process) -
      processes_.begin());
  processes_.resize(std::max(processes_.size(), index + 1));
  processes_[index] = family.process;
  std::string line =
      family.group == 0 ? "" : absl::StrCat(family.group, " ", family.process);
  line.resize(kLineBytes - 1, ' ');
  line += '\n';
  // On a full disk the run goes on unguarded.
  [[maybe_unused]] const ssize_t written =
      pwrite(list_.get(), line.data(), line.size(),
             static_cast<off_t>(index * kLineBytes));
}

absl::StatusOr<GuardedCommand> GuardedCommand::Open() {
  absl::StatusOr<TempFolder> folder =
      TempFolder::CreateUnique(TempRoot() + "/gtest_parallel-");
  absl::StatusOr<Guardian> guardian =
      folder.ok() ? Guardian::Open(folder->path()) : folder.status();
  if (!guardian.ok()) return guardian.status();
  return GuardedCommand(*std::move(guardian), *std::move(folder));
}

absl::StatusOr<const Process*> GuardedCommand::Start(Command command) {
  constexpr const char* kVariable = "GTEST_PARALLEL_INTERNAL_COMMAND";
  guardian_.Mark(kVariable, command.variables[kVariable] = NewUuid());
  // What the user has asked for may have half-written files to remove.
  guardian_.Start(command.in_foreground ? "TERM" : "KILL");
  absl::StatusOr<Process> process = Process::Spawn(command);
  if (!process.ok()) return process.status();
  guardian_.Watch(process->family());
  return &process_.emplace(*std::move(process));
}

}  // namespace gtest_parallel::internal::os
