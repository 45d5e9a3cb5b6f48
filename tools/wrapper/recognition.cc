#include "tools/wrapper/recognition.h"

#include <array>
#include <utility>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/log_file.h"

namespace gtest_parallel::internal {

namespace {

using Marks = std::array<absl::string_view, 3>;

absl::StatusOr<bool> ProgramHoldsAny(const std::string& path,
                                     const Marks& marks) {
  constexpr size_t kOverlap = 64;
  absl::StatusOr<os::Descriptor> opened = os::OpenToRead(path);
  if (!opened.ok()) return opened.status();
  const os::LogFile file(*std::move(opened));
  if (file.Read(0, 2) == "#!") return false;
  for (uint64_t at = 0, size = file.Size(); at < size; at += kMiB) {
    const std::string piece = file.Read(at, at + kMiB + kOverlap);
    for (const absl::string_view mark : marks) {
      if (FindBytes(piece, mark) != absl::string_view::npos) return true;
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<bool> IsGoogleTestBinary(const std::string& path) {
  // All survive strip: the help text where GoogleTest is linked statically, and
  // the names of UnitTest::Run or of what TEST calls where it is a shared
  // library.
  return ProgramHoldsAny(
      path, {"This program contains tests written using Google Test",
             "_ZN7testing8UnitTest3RunEv",
             "_ZN7testing8internal23MakeAndRegisterTestInfo"});
}

bool HasSanitizer(const std::string& path) {
  return ProgramHoldsAny(path,
                         {"__asan_init", "__msan_init", "__ubsan_handle_"})
      .value_or(false);
}

}  // namespace gtest_parallel::internal
