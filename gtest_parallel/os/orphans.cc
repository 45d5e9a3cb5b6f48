#include "gtest_parallel/os/orphans.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/platform.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/tended_terminal.h"

#if GTEST_PARALLEL_LINUX
#include <sys/prctl.h>
#endif

namespace gtest_parallel::internal::os {
namespace {

std::string ProcessFile(const std::string& name) {
  return ReadFile("/proc/" + name, size_t{1} << 24U).value_or("");
}

std::vector<pid_t> Children() {
  std::vector<pid_t> children;
#if GTEST_PARALLEL_LINUX
  const std::string ids =
      ProcessFile(absl::StrCat("self/task/", getpid(), "/children"));
  for (const absl::string_view word : absl::StrSplit(ids, ' ')) {
    pid_t id = 0;
    if (absl::SimpleAtoi(word, &id)) children.push_back(id);
  }
#endif
  return children;
}

}  // namespace

Orphans::Orphans() : earlier_children_(Children()) {
#if GTEST_PARALLEL_LINUX
  prctl(PR_GET_CHILD_SUBREAPER, &was_adopting_);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
}

Orphans::~Orphans() {
  KillAll();
#if GTEST_PARALLEL_LINUX
  prctl(PR_SET_CHILD_SUBREAPER, was_adopting_);
#endif
}

std::vector<pid_t> Orphans::Adopted() const {
  std::vector<pid_t> adopted;
  for (const pid_t id : Children()) {
    if (!Process::IsHeld(id) &&
        std::count(earlier_children_.begin(), earlier_children_.end(), id) == 0)
      adopted.push_back(id);
  }
  return adopted;
}

std::vector<Family> Orphans::ReapEnded() const {
  std::vector<Family> living;
  for (const pid_t id : Adopted()) {
    if (waitpid(id, nullptr, WNOHANG) != 0 ||
        absl::StartsWith(ProcessFile(absl::StrCat(id, "/comm")), kEndingName))
      continue;
    // Our own group may hold the user's shell.
    const pid_t group = getpgid(id);
    living.push_back({id, group > 1 && group != getpgrp() ? group : id});
  }
  return living;
}

void Orphans::KillMarked(const std::string& name,
                         const std::string& value) const {
  const std::string mark = absl::StrCat(name, "=", value);
  Kill([&](pid_t id) {
    return absl::StrContains(ProcessFile(absl::StrCat(id, "/environ")), mark);
  });
}

void Orphans::Kill(const std::function<bool(pid_t)>& is_doomed) const {
  // Each that ends leaves its own children to us.
  for (bool any_ended = true; any_ended;) {
    std::vector<pid_t> killed;
    any_ended = false;
    for (const pid_t id : Adopted()) {
      // It fails for an id from another namespace's /proc.
      const pid_t ended = waitpid(id, nullptr, WNOHANG);
      if (ended == 0 && is_doomed(id) && kill(id, SIGKILL) == 0)
        killed.push_back(id);
      any_ended = any_ended || ended > 0 || !killed.empty();
    }
    for (const pid_t id : killed) {
      while (waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
      }
    }
  }
}

}  // namespace gtest_parallel::internal::os
