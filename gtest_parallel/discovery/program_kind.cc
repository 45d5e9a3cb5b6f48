#include "gtest_parallel/discovery/program_kind.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/marks.h"
#include "gtest_parallel/os/program.h"

namespace gtest_parallel::internal {
namespace {

// Bytes that show a program to have a property. All of them survive strip.
struct Signature {
  bool ProgramKind::*property;
  std::string bytes;
};

std::vector<Signature> Signatures() {
  std::vector<Signature> signatures;
  // The help text where GoogleTest is linked statically, and the names of
  // UnitTest::Run or of what TEST calls where it is a shared library.
  for (const char* bytes :
       {"This program contains tests written using Google Test",
        "_ZN7testing8UnitTest3RunEv",
        "_ZN7testing8internal23MakeAndRegisterTestInfo"})
    signatures.push_back({&ProgramKind::links_googletest, bytes});
  // The variable of a process's role, or a function of a shared engine.
  for (const char* bytes :
       {"GTEST_PARALLEL_INTERNAL_ERRAND", "gtest_parallel8internal9NewEngine"})
    signatures.push_back({&ProgramKind::has_our_main, bytes});
  // What a program takes from a shared runtime, and the help text of a static
  // one. These are in capitals, or every program with our engine would match.
  for (const char* bytes :
       {"__ASAN_INIT", "__HWASAN_INIT", "__MSAN_INIT", "__TSAN_INIT",
        "__UBSAN_HANDLE_", "LIBLSAN.SO", "COMMON SANITIZER RUNTIME"})
    signatures.push_back(
        {&ProgramKind::is_sanitized, absl::AsciiStrToLower(bytes)});
  return signatures;
}

ProgramKind KindOfFile(const os::LogFile& file) {
  ProgramKind kind;
  if (file.Read(0, 2) == "#!") return kind;
  os::ProgramHeader header = os::HeaderOf(file).value_or(os::ProgramHeader());
  if (header.constants.empty()) header.constants = {{0, file.Size()}};
  const std::vector<Signature> signatures = Signatures();
  constexpr size_t kOverlap = 64;
  for (const auto& [begin, end] : header.constants) {
    for (uint64_t at = begin; at < end; at += kMiB) {
      const std::string piece =
          file.Read(at, std::min(end, at + kMiB + kOverlap));
      for (const auto& [property, bytes] : signatures) {
        kind.*property =
            kind.*property || FindBytes(piece, bytes) != std::string::npos;
      }
    }
  }
  // A sanitizer's runtime must come first, and stands in for the same
  // functions.
  kind.takes_library = !kind.is_sanitized && os::CanPreload(file, header);
  return kind;
}

}  // namespace

ProgramKind KindOfProgram(const std::string& path) {
  static auto& known =
      *new std::map<std::pair<std::string, std::string>, ProgramKind>();
  const std::pair key(path, os::FileIdentity(path).value_or(""));
  if (const auto found = known.find(key); found != known.end())
    return found->second;
  absl::StatusOr<os::Descriptor> descriptor = os::OpenToRead(path);
  if (!descriptor.ok()) return {};
  os::LogFile file(*std::move(descriptor));
  const ProgramKind kind = known[key] = KindOfFile(file);
  // To close it would drop the run's locks on it.
  static auto& left_open = *new std::vector<os::LogFile>();
  if (os::Marks::MayBeOn(path)) left_open.push_back(std::move(file));
  return kind;
}

}  // namespace gtest_parallel::internal
