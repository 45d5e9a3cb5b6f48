// The templates that a driver forks its processes from.

#ifndef GTEST_PARALLEL_DRIVERS_TEMPLATES_H_
#define GTEST_PARALLEL_DRIVERS_TEMPLATES_H_

#include <cstddef>
#include <list>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "gtest_parallel/discovery/target.h"
#include "gtest_parallel/drivers/standby.h"

namespace gtest_parallel::internal {

class Templates {
 public:
  struct Key {
    const Starts* starts = nullptr;
    int worker = 0;
    size_t arguments = 0;

    bool operator==(const Key& other) const {
      return std::tie(starts, worker, arguments) ==
             std::tie(other.starts, other.worker, other.arguments);
    }
  };

  // Null unless there is one that is starting or waiting.
  std::shared_ptr<Standby> Find(const Key& key);
  // Reads it until its start-up is over.
  void Follow(std::shared_ptr<Standby> standby);
  // Has Find return it. Those that were found longest ago make room: down to
  // `fewest` if they take much of the machine, and in any case down to `most`.
  void Keep(const Key& key, std::shared_ptr<Standby> standby, size_t fewest,
            size_t most);
  void Drop(const Starts* starts);

  // As in Driver.
  void AddDescriptors(std::vector<int>& descriptors) const;
  bool Read();
  void Release() { *this = {}; }

 private:
  std::list<std::pair<Key, std::shared_ptr<Standby>>> kept_;  // Latest first.
  std::list<std::shared_ptr<Standby>> starting_;
};

// Whether so many waiting processes, with so much memory of their own, leave
// room for another.
bool IsRoomToWait(size_t processes, uint64_t bytes);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_TEMPLATES_H_
