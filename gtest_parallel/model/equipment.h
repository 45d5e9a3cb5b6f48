#ifndef GTEST_PARALLEL_MODEL_EQUIPMENT_H_
#define GTEST_PARALLEL_MODEL_EQUIPMENT_H_

#include <string>
#include <tuple>
#include <vector>

namespace gtest_parallel::internal {

// One device of the machine, such as the second of its "gpus".
struct Resource {
  std::string type;
  std::string id;
  int slots = 1;
};

// So many slots of one resource of the type.
struct Requirement {
  std::string type;
  int slots = 1;

  bool operator<(const Requirement& other) const {
    return std::tie(type, slots) < std::tie(other.type, other.slots);
  }
  bool operator==(const Requirement& other) const {
    return type == other.type && slots == other.slots;
  }
};

// As CTest's RESOURCE_GROUPS.
using ResourceGroups = std::vector<std::vector<Requirement>>;

// What a process is started with, and keeps for its life.
struct Equipment {
  ResourceGroups uses;
  bool has_private_network = false;

  bool IsPlain() const { return uses.empty() && !has_private_network; }

  // Makes it enough for a test that needs `other`, too.
  void Cover(const Equipment& other);

  auto Tie() const { return std::tie(uses, has_private_network); }
  bool operator<(const Equipment& other) const { return Tie() < other.Tie(); }
  bool operator==(const Equipment& other) const { return Tie() == other.Tie(); }
};

// "gpus:2,crypto:1 gpus:1".
std::string FormatUses(const ResourceGroups& uses);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_EQUIPMENT_H_
