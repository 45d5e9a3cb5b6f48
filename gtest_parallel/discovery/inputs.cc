#include "gtest_parallel/discovery/inputs.h"

#include <optional>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/os/changes.h"
#include "gtest_parallel/os/program.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr std::chrono::seconds kTimeToListLibraries(20);

// As ldd does. The loader runs none of the program's code for it.
std::set<std::string> AskLoader(const std::string& loader,
                                const std::string& program,
                                const Target& target) {
  os::Command command =
      os::CommandOf({loader, "--list", os::RealPath(program)});
  command.variables = target.Command(std::move(command.variables)).variables;
  command.folder = target.folder;
  const std::string listing =
      os::OutputOf(std::move(command), kTimeToListLibraries).value_or("");
  static const auto& entry =
      *new RE2(R"(\t(?:.* => )?(.*/.*) \(0x[0-9a-f]+\))", RE2::Latin1);
  std::set<std::string> libraries;
  for (const absl::string_view line : absl::StrSplit(listing, '\n')) {
    if (std::string path; RE2::FullMatch(std::string(line), entry, &path))
      libraries.insert(target.PathOf(std::string(path)));
  }
  return libraries;
}

}  // namespace

std::vector<std::string> ProgramsOf(const std::vector<Target>& targets) {
  std::set<std::string> programs;
  std::set<std::vector<std::string>> asked;
  for (const Target& target : targets) {
    // All but the program that bears on which libraries it gets.
    std::vector<std::string> question = {"", target.folder};
    for (const auto& [name, value] : target.variables) {
      if (absl::StartsWith(name, "LD_"))
        question.insert(question.end(), {name, value});
    }
    question.insert(question.end(), target.withheld.begin(),
                    target.withheld.end());
    const auto add_if_compiled = [&](absl::string_view word) {
      const std::string& path = question.front() =
          target.PathOf(std::string(word));
      if (!os::StampOf(path).value_or(os::FileStamp()).is_regular ||
          !asked.insert(question).second)
        return;
      const std::optional<os::ProgramHeader> header = os::HeaderOf(path);
      if (header) programs.insert(path);
      if (header && !header->loader.empty())
        programs.merge(AskLoader(header->loader, path, target));
    };
    programs.insert(target.PathOf(target.path));
    if (!target.launcher.empty()) programs.insert(target.launcher.front());
    add_if_compiled(target.path);
    for (const auto* words : {&target.launcher, &target.arguments}) {
      for (const absl::string_view word : *words)
        add_if_compiled(
            word.substr(absl::StartsWith(word, "-") ? word.find('=') + 1 : 0));
    }
  }
  return {programs.begin(), programs.end()};
}

}  // namespace gtest_parallel::internal
