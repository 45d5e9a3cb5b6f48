// GoogleTest's start-up and its flags.

#ifndef GTEST_PARALLEL_BRIDGE_FLAGS_H_
#define GTEST_PARALLEL_BRIDGE_FLAGS_H_

#include <string>
#include <vector>

#include "gtest_parallel/model/settings.h"

namespace gtest_parallel::internal {

// Calls InitGoogleMock, and returns what it leaves of `arguments`, which start
// with argv[0]. The pointers are good for the life of the process.
std::vector<char*> InitGoogleTest(const std::vector<std::string>& arguments);

// Whether GoogleTest is built to have Abseil parse its flags.
bool HasAbseilFlags();
// For "--name=value". False in any other build.
bool IsUnknownToAbseil(const std::string& flag);

// The streaming target that a variable or code has set. It is cleared, so that
// InitGoogleTest opens no connection.
std::string TakeStreamTarget();

void SetFilter(const std::string& filter);
// Lifts the filter, for disabled tests too.
void SelectEverything();

// The flags as they now stand, wherever they were set. `output_path` is as it
// was written, and `seed` is 0 if none was. Shards and the stream are left
// blank.
GoogleTestFlags ReadGoogleTestFlags();

// Whether GoogleTest started this process to run one threadsafe death test.
bool IsDeathTestChild();

// The folder that the process started in.
std::string OriginalFolder();

// Removes GoogleTest's own printer and report writer.
void SilenceGoogleTest();

// Turns off what the coordinator does for the whole run. `shuffled` and
// `fail_fast` are for a batch, which GoogleTest orders and cuts short itself.
void LeaveRunToCoordinator(int seed, bool shuffled, bool fail_fast);

int RunAsStock();

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_BRIDGE_FLAGS_H_
