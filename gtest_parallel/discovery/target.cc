#include "gtest_parallel/discovery/target.h"

#include <cstdint>
#include <utility>

#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/program.h"

namespace gtest_parallel::internal {

os::Command Target::Command(os::Variables base) const {
  os::Command command;
  command.launcher = launcher;
  command.program = program;
  command.arguments = arguments;
  command.arguments.insert(command.arguments.begin(), path);
  command.variables = std::move(base);
  for (const auto& [variable, value] : variables)
    command.variables[variable] = value;
  for (const std::string& variable : withheld)
    command.variables.erase(variable);
  command.folder = folder;
  // The end of a terminal would hang up on what it has started.
  command.runs_tests = !leaves_processes;
  return command;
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
  if (links_googletest) return *links_googletest;
  absl::StatusOr<os::Descriptor> file = os::OpenToRead(program);
  // By its bytes, since any probe would run a program that is none. All three
  // survive strip: the help text where GoogleTest is linked statically, and the
  // names of UnitTest::Run or of what TEST calls where it is a shared library.
  links_googletest =
      file.ok() &&
      HoldsAny(os::LogFile(*std::move(file)),
               {"This program contains tests written using Google Test",
                "_ZN7testing8UnitTest3RunEv",
                "_ZN7testing8internal23MakeAndRegisterTestInfo"});
  return *links_googletest;
}

bool HoldsAny(const os::LogFile& file,
              std::initializer_list<absl::string_view> marks) {
  constexpr size_t kOverlap = 64;
  if (file.Read(0, 2) == "#!") return false;
  for (uint64_t at = 0, size = file.Size(); at < size; at += kMiB) {
    const std::string piece = file.Read(at, at + kMiB + kOverlap);
    for (const absl::string_view mark : marks) {
      if (FindBytes(piece, mark) != absl::string_view::npos) return true;
    }
  }
  return false;
}

}  // namespace gtest_parallel::internal
