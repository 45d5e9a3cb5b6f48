#include "gtest_parallel/programs/arguments.h"

#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {

absl::StatusOr<WrapperArguments> SortArguments(int argc,
                                               const char* const* argv,
                                               bool under_bazel) {
  WrapperArguments sorted;
  bool past_dashes = false;
  for (int at = 1; at < argc; ++at) {
    const std::string argument = argv[at];
    const bool is_binarys =
        past_dashes || (under_bazel && !sorted.binaries.empty());
    const std::optional<std::string> gtest_flag = GoogleTestFlagName(argument);
    const bool is_parallel_flag = IsParallelFlag(argument);
    if (is_binarys && (past_dashes || !IsKnownParallelFlag(argument)))
      sorted.unwrapped.push_back(argument);

    if (is_binarys) {
      // A flag that we know keeps its meaning for the run. Another may be one
      // that the binary's GoogleTest has, and ours has not.
      const bool is_ours = is_parallel_flag ||
                           (gtest_flag && IsCommonGoogleTestFlag(*gtest_flag));
      (is_ours ? sorted.flags : sorted.for_binaries).push_back(argument);
    } else if (argument == "--") {
      past_dashes = true;
    } else if (AsksForHelp(argument) || argument == "-h") {
      sorted.wants_help = true;
    } else if (argument == "--version") {
      sorted.wants_version = true;
    } else if (gtest_flag || is_parallel_flag) {
      sorted.flags.push_back(argument);
    } else if (absl::StartsWith(argument, "-")) {
      const absl::StatusOr<std::optional<CtestFlag>> flag =
          TakeCtestFlag(argv, argc, at);
      if (!flag.ok()) return flag.status();
      if (!*flag) {
        return absl::InvalidArgumentError(absl::StrCat(
            PrintableLine(argument),
            ": no such flag; the binaries' own arguments go after --"));
      }
      const auto& [name, value, place] = **flag;
      // -j N is ours too. A build tree has the forms that leave N open.
      if (name == "-j" && value.empty() && at + 1 < argc &&
          argv[at + 1][0] != '-' && !os::IsFolder(argv[at + 1])) {
        sorted.flags.push_back(absl::StrCat("--parallel_jobs=", argv[++at]));
      } else if (name == "-j" && !value.empty() && value != "0") {
        sorted.flags.push_back("--parallel_jobs=" + value);
      } else {
        sorted.ctest_flags.push_back(**flag);
      }
    } else {
      if (sorted.binaries.empty()) sorted.unwrapped.push_back(argument);
      sorted.binaries.push_back(argument);
    }
  }
  return sorted;
}

absl::StatusOr<WrapperArguments> SortCtestArguments(int argc,
                                                    const char* const* argv) {
  WrapperArguments sorted;
  sorted.is_as_ctest = true;
  for (int at = 1; at < argc; ++at) {
    const std::string argument = argv[at];
    if (argument == "--") {
      sorted.for_binaries.assign(argv + at + 1, argv + argc);
      break;
    }
    for (const char* word :
         {"-h", "--help", "--version", "/?", "/V", "/version"}) {
      if (argument == word) return LeftToCtest(argument);
    }
    if (GoogleTestFlagName(argument) || IsParallelFlag(argument)) {
      sorted.flags.push_back(argument);
    } else if (absl::StartsWith(argument, "-")) {  // CTest ignores other words.
      const absl::StatusOr<std::optional<CtestFlag>> flag =
          TakeCtestFlag(argv, argc, at);
      if (!flag.ok()) return flag.status();
      if (!*flag)
        return absl::InvalidArgumentError(PrintableLine(argument) +
                                          ": gtest_parallel has no such flag");
      sorted.ctest_flags.push_back(**flag);
    }
  }
  return sorted;
}

}  // namespace gtest_parallel::internal
