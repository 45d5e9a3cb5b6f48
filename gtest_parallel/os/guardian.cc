#include "gtest_parallel/os/guardian.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/socket.h"

namespace gtest_parallel::internal::os {
namespace {

constexpr size_t kLineBytes = 32;

// The folder is in a variable, so that no command line shows a path that a
// `pkill -f` aimed at the tests would match. A worker is listed only after it
// has started, so on Linux the unlisted are found by their TEST_TMPDIR, which
// holds the folder's random name. Ids from another namespace's /proc would
// name other processes here. The list comes as its stdout.
constexpr const char* kScript = R"(exec 3<&1 >/dev/null 2>&1
read -r _
while read -r group id; do
  [ -z "$group" ] || kill -s KILL -- "-$group" "-$id" "$id"
done <&3
[ /proc/self -ef "/proc/$$" ] &&
  grep -lsz "^TEST_TMPDIR=.*/${FOLDER##*/}/" /proc/[0-9]*/environ |
  while IFS=/ read -r _ _ id _; do kill -s KILL -- "-$id" "$id"; done
rm -rf -- "$FOLDER" || { sleep 1; chmod -R u+rwx -- "$FOLDER"; rm -rf -- "$FOLDER"; })";

}  // namespace

absl::StatusOr<Guardian> Guardian::Open(const std::string& folder) {
  absl::StatusOr<Descriptor> list = NamelessMemory(folder);
  if (!list.ok()) return list.status();
  return Guardian(folder, *std::move(list));
}

void Guardian::Start() {
  if (folder_.empty()) return;
  Command command;
  command.program = "/bin/sh";
  command.arguments = {"sh", "-c", kScript};
  command.variables = {
      {"FOLDER", std::exchange(folder_, "")},
      {"PATH", "/usr/bin:/bin:" + GetVariable("PATH").value_or("/sbin")}};
  absl::StatusOr<std::pair<Descriptor, Descriptor>> ends = SocketPair();
  if (!ends.ok()) return;
  command.input = ends->second.get();
  command.output = list_.get();
  lifeline_ = std::move(ends->first);
  if (absl::StatusOr<Process> shell = Process::Spawn(command); shell.ok())
    shell_ = *std::move(shell);
}

void Guardian::Watch(const Family& family) { Replace(0, family); }

void Guardian::Forget(const Family& family) { Replace(family.group, {}); }

void Guardian::Replace(pid_t old_group, const Family& family) {
  const auto index = static_cast<size_t>(
      std::find(groups_.begin(), groups_.end(), old_group) - groups_.begin());
  groups_.resize(std::max(groups_.size(), index + 1));
  groups_[index] = family.group;
  std::string line =
      family.group == 0 ? "" : absl::StrCat(family.group, " ", family.process);
  line.resize(kLineBytes - 1, ' ');
  line += '\n';
  // On a full disk the run goes on unguarded.
  [[maybe_unused]] const ssize_t written =
      pwrite(list_.get(), line.data(), line.size(),
             static_cast<off_t>(index * kLineBytes));
}

}  // namespace gtest_parallel::internal::os
