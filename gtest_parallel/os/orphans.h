// What a test starts may leave its process group, and so escape the signal that
// ends the group. On Linux it cannot escape being our descendant. Elsewhere
// this does nothing.

#ifndef GTEST_PARALLEL_OS_ORPHANS_H_
#define GTEST_PARALLEL_OS_ORPHANS_H_

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "gtest_parallel/os/process.h"

namespace gtest_parallel::internal::os {

// While it lives, descendants that lose their parents become our children.
class Orphans {
 public:
  Orphans();
  Orphans(const Orphans&) = delete;
  Orphans& operator=(const Orphans&) = delete;
  // Kills them all, and theirs.
  ~Orphans();

  // As init would. Returns those that live on.
  std::vector<Family> ReapEnded() const;

  void KillAll() const {
    Kill([](pid_t /*id*/) { return true; });
  }
  // Kills those that were started with this variable, and theirs.
  void KillMarked(const std::string& name, const std::string& value) const;

 private:
  std::vector<pid_t> Adopted() const;
  void Kill(const std::function<bool(pid_t)>& is_doomed) const;

  std::vector<pid_t> earlier_children_;  // The user's main has started these.
  [[maybe_unused]] int was_adopting_ = 0;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_ORPHANS_H_
