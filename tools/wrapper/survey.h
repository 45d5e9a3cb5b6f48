#ifndef GTEST_PARALLEL_TOOLS_WRAPPER_SURVEY_H_
#define GTEST_PARALLEL_TOOLS_WRAPPER_SURVEY_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/rule.h"
#include "gtest_parallel/model/time.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/signals.h"

namespace gtest_parallel::internal {

// A GoogleTest binary to list.
struct Candidate {
  std::vector<std::string> arguments;  // From its path.
  bool may_be_native = true;           // False for a launcher script.
};

// What a binary's listing came to.
struct Finding {
  Catalog catalog;  // Of one unnamed binary. It has no tests after an error.
  std::vector<Annotation> annotations;
  // What its own main selects where no filter is given.
  std::string default_filter = "*";
  bool must_act_stock = false;  // It may have our main, which we cannot drive.
  bool runs_disabled = false;   // Its main has switched that on.
  bool is_foreign = false;      // It links GoogleTest, and never calls it.
  size_t processes = 1;         // How many answered one command.
  std::optional<RunError> error;
};

struct SurveyOptions {
  os::Variables variables;
  std::vector<std::string> launcher;
  std::string filter = "*";
  // Whether to learn if a stock main has disabled tests run, which may run one.
  bool tries_disabled = false;
  int jobs = 1;
  Duration timeout = kNever;
  // Whether to override a filter that a stock binary's own main or its
  // variables set.
  bool lists_all = false;
};

// Lists the binaries, some at a time, without running a test. One listing tells
// whether a binary has our main, and what its tests are. A signal to end leaves
// the remaining findings empty.
absl::StatusOr<std::vector<Finding>> Survey(
    const std::vector<Candidate>& candidates, const SurveyOptions& options,
    os::SignalWatch& signals);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_TOOLS_WRAPPER_SURVEY_H_
