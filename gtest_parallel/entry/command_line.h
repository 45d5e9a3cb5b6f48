#ifndef GTEST_PARALLEL_ENTRY_COMMAND_LINE_H_
#define GTEST_PARALLEL_ENTRY_COMMAND_LINE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/bridge/interface.h"
#include "gtest_parallel/config/flagfile.h"
#include "gtest_parallel/coordinator/job.h"

namespace gtest_parallel::internal {

// A command line that we and GoogleTest have read.
struct CommandLine {
  std::string program;  // argv[0].
  Settings settings;
  // GoogleTest's and the user's, with flag files expanded.
  std::vector<std::string> arguments;
  std::vector<char*> unread;  // From argv[0]: what is left for the user.
  std::string stream_target;
  bool wants_help = false;
};

// Reads our flags, and initialises GoogleTest with the rest. It opens no
// stream, and has printed its help if that was asked for. `defaults` are weaker
// than the arguments.
absl::StatusOr<CommandLine> ReadCommandLine(
    Startup& startup, std::string program, std::vector<std::string> arguments,
    const std::vector<PlacedFlag>& defaults = {});

// A job with no tests yet, by GoogleTest's flags as they now stand. Its outputs
// are claimed. A report in a folder is named after `program`.
absl::StatusOr<Job> OpenJob(Startup& startup, const CommandLine& command_line,
                            const std::string& program);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_ENTRY_COMMAND_LINE_H_
