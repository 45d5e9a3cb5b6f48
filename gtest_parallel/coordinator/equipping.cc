#include "gtest_parallel/coordinator/equipping.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/os/private_network.h"
#include "gtest_parallel/schedule/bookings.h"

namespace gtest_parallel::internal {

const std::string& WhyNoPrivateNetwork() {
  static const auto& cause =
      *new std::string(os::PrivateNetwork::Create().status().message());
  return cause;
}

void FitToMachine(const Settings& settings, Policies& policies,
                  std::vector<std::string>& notes) {
  const auto note = [&](const std::string& line) {
    if (std::count(notes.begin(), notes.end(), line) == 0)
      notes.push_back(line);
  };
  for (Policy& policy : policies.distinct) {
    Equipment& equipment = policy.equipment;
    if (equipment.has_private_network && !WhyNoPrivateNetwork().empty()) {
      note(WhyNoPrivateNetwork() +
           "; the tests with network=private take turns instead");
      equipment.has_private_network = false;
      InsertLock("network", policy.locks);
    }
    if (equipment.uses.empty()) continue;
    if (!settings.resources) {
      note(
          "there is no --parallel_resources, so tests that ask for resources "
          "get no slots and may all run at the same time");
      equipment.uses.clear();
    } else if (const std::string there =
                   Bookings(*settings.resources).Shortage(equipment.uses);
               !there.empty()) {
      policy.refusal =
          absl::StrCat(kNotRunOpening, "it uses ", FormatUses(equipment.uses),
                       ", and the resource file has ", there);
    }
  }
}

}  // namespace gtest_parallel::internal
