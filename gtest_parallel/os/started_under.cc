#include "gtest_parallel/os/started_under.h"

#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/platform.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/program.h"

namespace gtest_parallel::internal::os {

std::string ToolThatChildrenEscape() {
  const bool is_valgrind =
      absl::StrContains(GetVariable("LD_PRELOAD").value_or(""), "/vgpreload_");
#if GTEST_PARALLEL_LINUX
  // Such tools answer for their guest at the first path, but not at the second.
  constexpr const char* kTrueProgram = "/proc/thread-self/exe";
  std::error_code error;
  const std::string guest =
      std::filesystem::read_symlink("/proc/self/exe", error);
  const std::string host = std::filesystem::read_symlink(kTrueProgram, error);
  std::string name = BaseName(host);
  if (absl::StartsWith(name, "ld-") && absl::StrContains(name, ".so"))
    return name;
  if (!error && host != guest) {
    // It may follow children, or the kernel may start it for each.
    const std::optional<std::string> probe = FindInPath("readlink");
    if (probe && absl::StrContains(OutputOf(CommandOf({*probe, kTrueProgram}),
                                            std::chrono::minutes(1))
                                       .value_or(""),
                                   host))
      return "";
    if (!is_valgrind) return name;
  }
#endif
  return is_valgrind ? "Valgrind" : "";
}

std::optional<int> MpiRanks() {
  for (const char* name : {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}) {
    int ranks = 0;
    if (absl::SimpleAtoi(GetVariable(name).value_or(""), &ranks)) return ranks;
  }
  return GetVariable("PMIX_RANK") ? std::optional(1) : std::nullopt;
}

bool ParentIsSameProgramWith(const std::string& variable) {
  const std::string parent = absl::StrCat("/proc/", getppid());
  std::error_code error;
  return std::filesystem::equivalent("/proc/self/exe", parent + "/exe",
                                     error) &&
         absl::StrContains(
             ReadFile(parent + "/environ", size_t{1} << 24U).value_or(""),
             variable + "=");
}

}  // namespace gtest_parallel::internal::os
