#include "gtest_parallel/discovery/target.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "gtest_parallel/discovery/program_kind.h"
#include "gtest_parallel/os/program.h"

namespace gtest_parallel::internal {

std::string Target::PathOf(const std::string& relative) const {
  return os::AbsolutePath(std::filesystem::path(folder) / relative);
}

os::Command Target::Command(os::Variables base) const {
  os::Command command;
  command.launcher = launcher;
  command.program = program;
  command.arguments = arguments;
  command.arguments.insert(command.arguments.begin(), path);
  command.variables = std::move(base);
  for (const auto& [variable, value] : variables)
    command.variables[variable] = value;
  for (const auto& [variable, value] : coverage_variables)
    command.variables[variable] = value;
  for (const std::string& variable : withheld)
    command.variables.erase(variable);
  command.folder = folder;
  command.runs_tests = true;
  command.observing = observing;
  return command;
}

void Target::PlaceFlags(os::Command& command) const {
  if (!takes_flags_last) return;
  std::vector<std::string>& words = command.arguments;
  std::rotate(words.begin() + 1,
              words.end() - static_cast<ptrdiff_t>(arguments.size()),
              words.end());
}

absl::StatusOr<Target> TargetAt(const std::string& path) {
  const absl::StatusOr<std::string> found = os::FindProgram(path);
  absl::StatusOr<os::Descriptor> file =
      found.ok() ? os::OpenToRead(*found) : found.status();
  if (!file.ok()) return file.status();
  Target target;
  target.program = target.path = *found;
  target.identity = os::FileIdentity(*found);
  target.links_googletest.reset();
  return target;
}

bool Target::LinksGoogleTest() const {
  if (!links_googletest)
    links_googletest = KindOfProgram(program).links_googletest;
  return *links_googletest;
}

}  // namespace gtest_parallel::internal
