#include "gtest_parallel/programs/hand_over.h"

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/discovery/ctest/real_ctest.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/report/console/github.h"

namespace gtest_parallel::internal {

absl::Status CheckIsOurs(const WrapperArguments& sorted,
                         const TreeRequest& request) {
  const CtestOptions& options = request.options;
  // CTest shows what would run, unless it may not select as we would.
  const bool needs_us = !sorted.flags.empty() || options.reruns_failed ||
                        !options.names_file.empty() ||
                        !options.excluded_names_file.empty();
  if ((options.shown != Shown::kNothing && !needs_us) ||
      !os::Exists(request.tree.folder() + "/CTestTestfile.cmake"))
    return absl::UnimplementedError("");
  if (!request.tree.Setting("CTestTestCoverageTool").empty())
    return absl::InvalidArgumentError(
        "the tree has CTest gather each entry's coverage");
  return absl::OkStatus();
}

absl::Status HandOver(const absl::Status& why,
                      std::vector<std::string> arguments,
                      const os::Variables& variables) {
  // A preset may have changed them.
  for (const auto& [name, value] : os::AllVariables()) {
    if (variables.count(name) == 0) os::UnsetVariable(name);
  }
  for (const auto& [name, value] : variables) os::SetVariable(name, value);
  const absl::StatusOr<std::string> ctest = FindRealCtest(".");
  if (!ctest.ok()) return ctest.status();
  if (!absl::IsUnimplemented(why)) {
    os::WriteStderr(
        AsLogText(absl::StrCat("gtest_parallel: ", why.message(),
                               "; the command goes to ", *ctest, "\n")));
  }
  // CTest finds its own files by this.
  arguments.front() = *ctest;
  return os::Exec(arguments);
}

}  // namespace gtest_parallel::internal
