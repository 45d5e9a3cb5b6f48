#include "gtest_parallel/coordinator/run_locks.h"

#include <algorithm>
#include <iterator>

#include "gtest_parallel/model/hash.h"

namespace gtest_parallel::internal {
namespace {

// With a worker, the mark says who holds the lock.
uint64_t MarkOf(const std::string& lock, const std::string& worker = "") {
  return Hash().Add(lock).Add(worker).value();
}

}  // namespace

bool RunLocks::Hold(const std::string& worker,
                    const std::set<std::string>& locks) {
  Drop(worker);
  const bool taken =
      std::all_of(locks.begin(), locks.end(),
                  [&](const std::string& lock) { return Take(worker, lock); });
  if (!taken) Drop(worker);
  return taken;
}

bool RunLocks::Take(const std::string& worker, const std::string& lock) {
  Mark(worker, MarkOf(lock));
  Mark(worker, MarkOf(lock, worker));
  return !marks_.IsSetByAnother(MarkOf(lock)) ||
         std::any_of(lineage_.begin(), lineage_.end(),
                     [&](const std::string& ancestor) {
                       return marks_.IsSetByAnother(MarkOf(lock, ancestor));
                     });
}

void RunLocks::Mark(const std::string& worker, uint64_t number) {
  held_[number].insert(worker);
  marks_.Set(number);
}

void RunLocks::Drop(const std::string& worker) {
  for (auto mark = held_.begin(); mark != held_.end();) {
    mark->second.erase(worker);
    if (mark->second.empty()) marks_.Clear(mark->first);
    mark = mark->second.empty() ? held_.erase(mark) : std::next(mark);
  }
}

}  // namespace gtest_parallel::internal
