#include "gtest_parallel/discovery/launcher.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/program.h"
#include "gtest_parallel/os/started_under.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

bool StartsRanks(const std::string& word) {
  constexpr std::array kNames = {"mpirun", "mpiexec", "orterun", "prterun",
                                 "srun"};
  return std::any_of(kNames.begin(), kNames.end(), [&](const char* name) {
    return absl::StartsWith(os::BaseName(word), name);
  });
}

}  // namespace

// Told no number, such a program may start one for each core.
bool MayStartSeveral(const std::vector<std::string>& words) {
  const auto starter = std::find_if(words.begin(), words.end(), StartsRanks);
  return starter != words.end() &&
         !RE2::PartialMatch(absl::StrJoin(starter, words.end(), " "),
                            R"( (-n|-np|--np|--ntasks)[ =]?1( |$))");
}

absl::StatusOr<std::vector<std::string>> FindLauncher(
    const Settings& settings) {
  std::vector<std::string> words = settings.launcher;
  if (words.empty()) return words;
  const absl::StatusOr<std::string> path = os::FindProgram(
      absl::StrContains(words.front(), '/')
          ? words.front()
          : os::FindInPath(words.front()).value_or(words.front()));
  if (!path.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--parallel_launcher: ", PrintableLine(path.status().message())));
  }
  words.front() = os::AbsolutePath(*path);
  if (MayStartSeveral(words)) return SeveralProcesses("--parallel_launcher");
  return words;
}

absl::Status CheckWorkersCanFollow(const Settings& settings) {
  if (const int ranks = os::MpiRanks().value_or(1); ranks > 1) {
    return absl::FailedPreconditionError(absl::StrCat(
        "this is one of ", ranks,
        " MPI ranks, which workers cannot join; give mpirun the test binary "
        "itself, and let it run in process"));
  }
  const std::string tool =
      settings.launcher.empty() ? os::ToolThatChildrenEscape() : "";
  if (tool.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "this process runs under ", tool,
      ", and its workers would not; pass that command as --parallel_launcher='",
      tool == "Valgrind" ? "valgrind" : tool, " ...' instead"));
}

absl::Status SeveralProcesses(const std::string& who) {
  return absl::InvalidArgumentError(absl::StrCat(
      who,
      " starts several processes of the binary, which must run the same tests "
      "in step; give mpirun the test binary itself, and it runs in process"));
}

}  // namespace gtest_parallel::internal
