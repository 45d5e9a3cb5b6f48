#include "gtest_parallel/discovery/ctest/custom_commands.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/guardian.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

// To CMake, a quote counts only at the start of a word, and a backslash only
// outside quotes.
std::vector<std::string> WordsOfCustomCommand(const std::string& line) {
  const RE2 word(
      R"re((?s)[ \t]*(?:"([^"]*)"?|'([^']*)'?|((?:\\.?|[^ \t\\])+)))re",
      RE2::Latin1);
  std::vector<std::string> words;
  re2::StringPiece rest(line);
  for (std::string in_double, in_single, bare;
       RE2::Consume(&rest, word, &in_double, &in_single, &bare);) {
    RE2::GlobalReplace(&bare, RE2(R"((?s)\\(.?))", RE2::Latin1), R"(\1)");
    words.push_back(absl::StrCat(in_double, in_single, bare));
  }
  return words;
}

absl::Status RunCustomCommands(const BuildTree& tree, const char* variable,
                               const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    // The shell only finds the program, from the tree's folder.
    os::Command command =
        os::CommandOf({"/bin/sh", "-c", R"(exec "$@")", variable});
    for (std::string& word : WordsOfCustomCommand(line))
      command.arguments.push_back(std::move(word));
    command.folder = tree.ctest().tree;
    command.in_foreground = true;
    for (const auto& [name, value] : tree.variables())
      command.variables[name] = value;
    absl::StatusOr<os::GuardedCommand> guarded = os::GuardedCommand::Open();
    const absl::StatusOr<const os::Process*> process =
        guarded.ok() ? guarded->Start(std::move(command)) : guarded.status();
    if (!process.ok()) return process.status();
    if ((*process)->Await().code != 0)
      return absl::AbortedError(absl::StrCat(
          "a command of ", variable, " has failed: ", PrintableLine(line)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunPreTestCommands(const BuildTree& tree) {
  return RunCustomCommands(tree, "CTEST_CUSTOM_PRE_TEST",
                           tree.custom().pre_test);
}

absl::Status RunPostTestCommands(const BuildTree& tree) {
  return RunCustomCommands(tree, "CTEST_CUSTOM_POST_TEST",
                           tree.custom().post_test);
}

}  // namespace gtest_parallel::internal
