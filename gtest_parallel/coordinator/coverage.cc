#include "gtest_parallel/coordinator/coverage.h"

#include <filesystem>
#include <fstream>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/terminal.h"

namespace gtest_parallel::internal {
namespace {

constexpr const char* kProfileVariable = "LLVM_PROFILE_FILE";

}  // namespace

Coverage::Coverage(const os::Variables& variables, bool is_own)
    : profile_(os::ValueOf(variables, kProfileVariable)) {
  if (profile_.empty()) profile_ = "default.profraw";
  // This process adds its own counts to the others' as it exits.
  std::error_code error;
  if (!is_own || std::filesystem::file_size(profile_, error) != 0)
    first_identity_ = os::FileIdentity(profile_);
}

os::Variables Coverage::Variables(const std::string& run_folder) {
  // So it is with a name that holds %p or %m, which keeps processes apart.
  if (os::FileIdentity(profile_) == first_identity_ || os::IsStream(profile_))
    return {};
  folder_ = run_folder + "/profiles";
  // There is a file for each program or library, which they lock to add to.
  return {{kProfileVariable, folder_ + "/%m.profraw"}};
}

Coverage::~Coverage() {
  const std::vector<std::string> parts = os::EntriesOf(folder_);
  if (parts.empty()) return;
  // LLVM's tools read one raw profile after another from a file.
  const absl::Status written = os::WriteAtomically(
      profile_, os::Access::kByUmask, [&](std::ostream& out) {
        for (const std::string& part : parts) {
          std::ifstream in(part, std::ios::binary);
          if (in.peek() != EOF) out << in.rdbuf();
        }
      });
  if (!written.ok())
    os::WriteStderr(absl::StrCat("gtest_parallel: ", written.message(), "\n"));
}

}  // namespace gtest_parallel::internal
