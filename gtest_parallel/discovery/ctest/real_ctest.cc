#include "gtest_parallel/discovery/ctest/real_ctest.h"

#include <filesystem>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "gtest_parallel/discovery/cmake_cache.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/program.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

// Were we to take such a one for CTest, it would start us again without end.
bool LeadsToUs(const std::string& path) {
  const std::filesystem::path real = os::RealPath(path);
  if (absl::StartsWith(real.filename().string(), "gtest_parallel") ||
      real.parent_path().filename() == "gtest_parallel" ||
      os::FileIdentity(path) == os::FileIdentity(os::OwnImage("", "/").path()))
    return true;
  absl::StatusOr<os::Descriptor> file = os::OpenToRead(path);
  const std::string start =
      file.ok() ? os::LogFile(*std::move(file)).Read(0, 4 * kKiB) : "";
  return absl::StartsWith(start, "#!") &&
         RE2::PartialMatch(start,
                           RE2("gtest_parallel[_/](ctest|run)", RE2::Latin1));
}

}  // namespace

bool IsNameOfCtest(const std::string& path) {
  return absl::EndsWith(path, "ctest");
}

absl::StatusOr<std::string> FindRealCtest(const std::string& folder) {
  if (const std::optional<std::string> found =
          os::FindInPath("ctest", LeadsToUs))
    return os::AbsolutePath(*found);
  const absl::StatusOr<std::string> own = os::FindProgram(
      CmakeCache(os::RealPath(folder)).Value("CMAKE_CTEST_COMMAND"));
  if (own.ok() && !LeadsToUs(*own)) return os::AbsolutePath(*own);
  return absl::NotFoundError(
      "CMake's ctest is not on PATH, and only it can say what a build tree's "
      "tests are; install CMake");
}

}  // namespace gtest_parallel::internal
