#ifndef GTEST_PARALLEL_SCHEDULE_BOOKINGS_H_
#define GTEST_PARALLEL_SCHEDULE_BOOKINGS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/model/equipment.h"

namespace gtest_parallel::internal {

// For each requirement of some groups, in order, the resource that meets it.
using Booking = std::vector<size_t>;

// Which slots of the machine's resources are taken.
class Bookings {
 public:
  explicit Bookings(std::vector<Resource> resources);

  // Free slots for all the groups, on the least busy resources.
  std::optional<Booking> Find(const ResourceGroups& uses) const;

  void Take(const ResourceGroups& uses, const Booking& booking) {
    Change(uses, booking, -1);
  }
  void Free(const ResourceGroups& uses, const Booking& booking) {
    Change(uses, booking, 1);
  }

  // CTest's CTEST_RESOURCE_GROUP_ variables.
  std::map<std::string, std::string> VariablesOf(const ResourceGroups& uses,
                                                 const Booking& booking) const;

  // Empty if the groups could be met were nothing taken; else, why a test that
  // uses them does not run.
  std::string Shortage(const ResourceGroups& uses) const;

 private:
  void Change(const ResourceGroups& uses, const Booking& booking, int sign);

  std::vector<Resource> resources_;
  std::vector<int> free_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SCHEDULE_BOOKINGS_H_
