#include "gtest_parallel/os/program.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/platform.h"

#if GTEST_PARALLEL_LINUX
#include <link.h>
#include <sys/auxv.h>
#include <sys/xattr.h>
#endif

namespace gtest_parallel::internal::os {
namespace {

namespace fs = std::filesystem;

absl::Status CheckRunnable(const std::string& path) {
  struct stat facts = {};
  if (stat(path.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode)) {
    errno = EISDIR;
  } else if (access(path.c_str(), X_OK) == 0) {
    return absl::OkStatus();
  }
  return Failure("cannot run " + path);
}

}  // namespace

std::optional<std::string> FindInPath(
    const std::string& name, bool (*is_passed_over)(const std::string& path)) {
  const std::string folders = GetVariable("PATH").value_or("/usr/bin:/bin");
  for (const absl::string_view folder : absl::StrSplit(folders, ':')) {
    std::string path = absl::StrCat(folder.empty() ? "." : folder, "/", name);
    if (CheckRunnable(path).ok() &&
        (is_passed_over == nullptr || !is_passed_over(path)))
      return path;
  }
  return std::nullopt;
}

absl::StatusOr<std::string> FindProgram(const std::string& name) {
  if (!absl::StrContains(name, '/')) {
    if (CheckRunnable(name).ok()) return "./" + name;
    if (std::optional<std::string> path = FindInPath(name)) return *path;
  }
  if (absl::Status runnable = CheckRunnable(name); !runnable.ok())
    return runnable;
  return name;
}

std::optional<ProgramHeader> HeaderOf(const std::string& path) {
  return HeaderOf(LogFile(
      Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC))));
}

std::optional<ProgramHeader> HeaderOf([[maybe_unused]] const LogFile& file) {
#if GTEST_PARALLEL_LINUX
  const auto read = [&](uint64_t at, auto& part) {
    const std::string bytes = file.Read(at, at + sizeof part);
    std::memcpy(&part, bytes.data(), bytes.size());
    return bytes.size() == sizeof part;
  };
  ElfW(Ehdr) start = {};
  const bool has_start = read(0, start);
  if (std::memcmp(start.e_ident, ELFMAG, SELFMAG) != 0) return std::nullopt;
  ProgramHeader header;
  if (!has_start) return header;
  if (start.e_ehsize != sizeof start) return std::nullopt;
  // Linkers put the table of sections last.
  header.is_whole =
      start.e_shoff + uint64_t{start.e_shnum} * start.e_shentsize <=
      file.Size();
  ElfW(Phdr) segment = {};
  for (uint64_t index = 0;
       index < start.e_phnum &&
       read(start.e_phoff + index * sizeof segment, segment);
       ++index) {
    if (segment.p_type != PT_INTERP) continue;
    header.loader = file.Read(segment.p_offset, segment.p_offset + PATH_MAX);
    header.loader.resize(std::strlen(header.loader.c_str()));
  }
  // Not by segments, since some linkers put the constants in that of the code.
  ElfW(Shdr) section = {};
  for (uint64_t index = 0;
       index < start.e_shnum &&
       read(start.e_shoff + index * sizeof section, section);
       ++index) {
    const bool is_constant =
        section.sh_type == SHT_PROGBITS &&
        (section.sh_flags & (SHF_WRITE | SHF_EXECINSTR)) == 0;
    if ((is_constant || section.sh_type == SHT_STRTAB) &&
        (section.sh_flags & SHF_ALLOC) != 0) {
      header.constants.emplace_back(
          section.sh_offset,
          std::min(file.Size(), uint64_t{section.sh_offset} + section.sh_size));
    }
  }
  return header;
#else
  return std::nullopt;
#endif
}

bool CanPreload([[maybe_unused]] const LogFile& program,
                [[maybe_unused]] const ProgramHeader& header) {
  // These are the systems for which preload/ is not empty.
#if GTEST_PARALLEL_LINUX && defined(__GLIBC__) && !defined(__powerpc__)
#ifdef __aarch64__
  constexpr const char* kUsualLoader = "/lib/ld-linux-aarch64.so.1";
#else
  constexpr const char* kUsualLoader = "/lib64/ld-linux-x86-64.so.2";
#endif
  std::string own_loader;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* name) {
        if (module->dlpi_addr != getauxval(AT_BASE)) return 0;
        *static_cast<std::string*>(name) = module->dlpi_name;
        return 1;
      },
      &own_loader);
  // A static build of ours has none.
  if (getauxval(AT_BASE) == 0) own_loader = kUsualLoader;
  // Our own loader means our machine, and a C library that is new enough. It
  // ignores the variable in a program that gains privileges.
  std::error_code ignored;
  struct stat facts = {};
  return fs::equivalent(header.loader, own_loader, ignored) &&
         fstat(program.descriptor(), &facts) == 0 &&
         (facts.st_mode & (S_ISUID | S_ISGID)) == 0 &&
         fgetxattr(program.descriptor(), "security.capability", nullptr, 0) <
             0 &&
         IsFolder("/proc/self/fd");
#else
  return false;
#endif
}

OwnImage::OwnImage(const std::string& name, const std::string& folder)
    : file_name_(fs::path(folder) / (absl::StrContains(name, '/')
                                         ? name
                                         : FindInPath(name).value_or(name))),
      path_(file_name_) {
#if GTEST_PARALLEL_LINUX
  // Through a descriptor: under Valgrind, open() of this path gives our
  // program, and exec of it would give Valgrind's.
  file_ = Descriptor(open("/proc/self/exe", O_RDONLY | O_CLOEXEC));
  if (!file_.is_open()) return;
  path_ = absl::StrCat("/proc/self/fd/", file_.get());
  // Whoever starts a program may put anything in argv[0].
  std::error_code error;
  if (fs::equivalent(file_name_, path_, error)) return;
  const fs::path real = fs::canonical(path_, error);
  if (!error) file_name_ = real;
#endif
}

}  // namespace gtest_parallel::internal::os
