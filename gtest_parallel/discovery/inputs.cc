#include "gtest_parallel/discovery/inputs.h"

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/os/changes.h"
#include "gtest_parallel/os/program.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr std::chrono::seconds kTimeToListLibraries(20);

std::string PathFrom(const std::string& folder, absl::string_view path) {
  return os::AbsolutePath(std::filesystem::path(folder) / std::string(path));
}

// As ldd does. The loader runs none of the program's code for it.
std::optional<std::vector<std::string>> AskLoader(const std::string& loader,
                                                  const std::string& program,
                                                  const Target& target) {
  os::Command command =
      os::CommandOf({loader, "--list", os::RealPath(program)});
  command.variables = target.Command(std::move(command.variables)).variables;
  command.folder = target.folder;
  const std::optional<std::string> listing =
      os::OutputOf(std::move(command), kTimeToListLibraries);
  if (!listing || absl::StrContains(*listing, "=> not found"))
    return std::nullopt;
  static const auto& entry =
      *new RE2(R"(\t(?:.* => )?(.*/.*) \(0x[0-9a-f]+\))", RE2::Latin1);
  std::vector<std::string> libraries;
  for (const absl::string_view line : absl::StrSplit(*listing, '\n')) {
    if (std::string path; RE2::FullMatch(std::string(line), entry, &path))
      libraries.push_back(PathFrom(target.folder, path));
  }
  return libraries;
}

}  // namespace

const InputFinder::File& InputFinder::FileAt(const std::string& path) {
  const auto [known, is_new] = files_.try_emplace(path);
  File& file = known->second;
  const std::optional<os::FileStamp> stamp =
      is_new ? os::StampOf(path) : std::nullopt;
  if (!stamp) return file;
  file.is_regular = stamp->is_regular;
  file.is_folder = os::IsFolder(path);
  if (const auto header = file.is_regular ? os::HeaderOf(path) : std::nullopt)
    file.loader = header->loader;
  return file;
}

void InputFinder::AddLibraries(const std::string& program,
                               const std::string& loader, const Target& target,
                               Inputs& inputs) {
  std::vector<std::string> key = {program, target.folder};
  for (const auto& [name, value] : target.variables) {
    if (absl::StartsWith(name, "LD_")) key.insert(key.end(), {name, value});
  }
  key.insert(key.end(), target.withheld.begin(), target.withheld.end());
  const auto [known, is_new] = libraries_.try_emplace(std::move(key));
  std::optional<std::vector<std::string>>& libraries = known->second;
  if (is_new) libraries = AskLoader(loader, program, target);
  inputs.is_doubtful |= !libraries;
  if (libraries)
    inputs.code.insert(inputs.code.end(), libraries->begin(), libraries->end());
}

Inputs InputFinder::Find(const Target& target,
                         const std::vector<std::string>& more) {
  Inputs inputs;
  const auto add = [&](absl::string_view word, bool is_run) {
    const std::string path = PathFrom(target.folder, word);
    const File& file = FileAt(path);
    inputs.is_doubtful |= file.is_folder || (is_run && !file.loader);
    if (is_run || file.loader) {
      inputs.code.push_back(path);
    } else if (file.is_regular) {
      inputs.data.push_back(path);
    }
    if (file.loader && !file.loader->empty())
      AddLibraries(path, *file.loader, target, inputs);
  };
  add(target.path, /*is_run=*/true);
  if (!target.launcher.empty()) add(target.launcher.front(), /*is_run=*/true);
  for (const auto* words :
       {&target.launcher, &target.gtest_flags, &target.arguments, &more}) {
    for (const absl::string_view word : *words) {
      if (word.empty() || absl::StartsWith(word, "--gtest_filter=")) continue;
      add(word, /*is_run=*/false);
      if (const size_t equals = word.find('='); equals < word.size() - 1)
        add(word.substr(equals + 1), /*is_run=*/false);
    }
  }
  return inputs;
}

}  // namespace gtest_parallel::internal
