// Holds a rule's lock between runs of one binary, by marks on the binary's own
// file. A run sets the lock's mark, and has it unless another has set it too.

#ifndef GTEST_PARALLEL_COORDINATOR_RUN_LOCKS_H_
#define GTEST_PARALLEL_COORDINATOR_RUN_LOCKS_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/os/marks.h"

namespace gtest_parallel::internal {

class RunLocks {
 public:
  // `lineage` has the UUIDs of the workers that this run descends from. A lock
  // that one of them holds is this run's too.
  RunLocks(const std::string& program, std::vector<std::string> lineage)
      : marks_(program), lineage_(std::move(lineage)) {}

  // As Pool::Lock, for the worker with that UUID.
  bool Hold(const std::string& worker, const std::set<std::string>& locks);
  bool IsIdle() const { return held_.empty(); }

 private:
  bool Take(const std::string& worker, const std::string& lock);
  void Mark(const std::string& worker, uint64_t number);
  void Drop(const std::string& worker);

  os::Marks marks_;
  std::vector<std::string> lineage_;
  std::map<uint64_t, std::set<std::string>> held_;  // Each mark's workers.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_RUN_LOCKS_H_
