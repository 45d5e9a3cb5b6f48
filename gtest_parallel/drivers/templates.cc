#include "gtest_parallel/drivers/templates.h"

#include <algorithm>

#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/machine.h"

namespace gtest_parallel::internal {

std::shared_ptr<Standby> Templates::Find(const Key& key) {
  const auto found =
      std::find_if(kept_.begin(), kept_.end(), [&](const auto& entry) {
        return entry.first == key &&
               entry.second->state() <= Standby::State::kWaiting;
      });
  if (found == kept_.end()) return nullptr;
  kept_.splice(kept_.begin(), kept_, found);
  return found->second;
}

void Templates::Follow(std::shared_ptr<Standby> standby) {
  standby->BecomeTemplate();
  starting_.push_back(std::move(standby));
}

void Templates::Keep(const Key& key, std::shared_ptr<Standby> standby,
                     size_t fewest, size_t most) {
  kept_.remove_if([](const auto& entry) {
    return entry.second->state() > Standby::State::kWaiting;
  });
  uint64_t bytes = 0;
  for (const auto& entry : kept_) bytes += entry.second->memory();
  for (; kept_.size() >= most ||
         (kept_.size() >= fewest && !IsRoomToWait(kept_.size(), bytes));
       kept_.pop_back())
    bytes -= kept_.back().second->memory();
  kept_.emplace_front(key, std::move(standby));
}

void Templates::Drop(const Starts* starts) {
  kept_.remove_if(
      [&](const auto& entry) { return entry.first.starts == starts; });
}

void Templates::AddDescriptors(std::vector<int>& descriptors) const {
  for (const std::shared_ptr<Standby>& standby : starting_)
    standby->AddDescriptors(descriptors);
}

bool Templates::Read() {
  const size_t before = starting_.size();
  starting_.remove_if([](const std::shared_ptr<Standby>& standby) {
    standby->Read();
    return standby->state() != Standby::State::kStarting;
  });
  return starting_.size() < before;
}

bool IsRoomToWait(size_t processes, uint64_t bytes) {
  constexpr uint64_t kMostProcesses = 256;
  constexpr uint64_t kMostBytes = 512 * kMiB;
  // Of the descriptors and the processes that we may have, they take one in so
  // many.
  constexpr uint64_t kShareOfLimits = 8;
  return bytes <= kMostBytes &&
         processes < std::min(kMostProcesses, os::MostDescriptorsOrProcesses() /
                                                  kShareOfLimits);
}

}  // namespace gtest_parallel::internal
