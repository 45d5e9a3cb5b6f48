#include "gtest_parallel/coordinator/equipping.h"

#include <algorithm>

#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/private_network.h"
#include "gtest_parallel/schedule/bookings.h"

namespace gtest_parallel::internal {

const std::string& WhyNoPrivateNetwork() {
  static const auto& cause =
      *new std::string(os::PrivateNetwork::Create().status().message());
  return cause;
}

void FitToMachine(const Settings& settings, const BinaryPolicy& binary,
                  Policies& policies, std::vector<std::string>& notes) {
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
    if (equipment.uses.empty() || !binary.resource_file.empty()) continue;
    if (!settings.resources) {
      note(
          "there is no --parallel_resources, so tests that ask for resources "
          "get no slots and may all run at the same time");
      equipment.uses.clear();
    } else {
      policy.refusal = Bookings(*settings.resources).Shortage(equipment.uses);
    }
  }
}

std::vector<int> LeastUsedCpus(int count, const std::multiset<int>& taken) {
  std::vector<int> cpus = os::AllowedCpus();
  std::stable_sort(cpus.begin(), cpus.end(), [&](int a, int b) {
    return taken.count(a) < taken.count(b);
  });
  cpus.resize(std::min(cpus.size(), static_cast<size_t>(count)));
  return cpus;
}

}  // namespace gtest_parallel::internal
