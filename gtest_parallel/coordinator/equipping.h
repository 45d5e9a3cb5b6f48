#ifndef GTEST_PARALLEL_COORDINATOR_EQUIPPING_H_
#define GTEST_PARALLEL_COORDINATOR_EQUIPPING_H_

#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/model/policy.h"
#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// Why no process can have a private network here; empty if it can.
const std::string& WhyNoPrivateNetwork();

// Makes the policies ask for no more than this machine can give, and adds to
// `notes` what the user should know of that.
void FitToMachine(const Settings& settings, const BinaryPolicy& binary,
                  Policies& policies, std::vector<std::string>& notes);

// So many of the allowed CPUs, or all: those that are least often in `taken`.
std::vector<int> LeastUsedCpus(int count, const std::multiset<int>& taken);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_EQUIPPING_H_
