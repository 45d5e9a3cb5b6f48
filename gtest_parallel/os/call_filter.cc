#include "gtest_parallel/os/call_filter.h"

#include "gtest_parallel/os/platform.h"

#if GTEST_PARALLEL_LINUX
#include <linux/seccomp.h>
#endif

#if GTEST_PARALLEL_LINUX && defined(SECCOMP_USER_NOTIF_FLAG_CONTINUE) && \
    (defined(__x86_64__) || defined(__aarch64__))

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/os/function_marks.h"
#include "gtest_parallel/os/function_orders.h"

namespace gtest_parallel::internal::os {
namespace {

#ifdef __x86_64__
constexpr uint32_t kArchitecture = AUDIT_ARCH_X86_64;
constexpr int kAccess = SYS_access;
#else
constexpr uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
constexpr int kAccess = -1;
#endif

// Older headers lack these. New calls have one number on all architectures.
constexpr int kIoUringSetup = 425;
constexpr int kOpenTree = 428;
constexpr int kPidfdOpen = 434;
constexpr int kOpenat2 = 437;
constexpr int kPidfdGetfd = 438;
constexpr int kFaccessat2 = 439;
constexpr int kFchmodat2 = 452;
constexpr uint32_t kFirstUnknownCall = 463;
constexpr unsigned kWaitKillableOnceReceived = 1U << 5U;

// What a call returns that we answer ourselves: this file, or else 0.
struct OwnAnswer {
  Descriptor file;
};

// A thread that waits in a call.
class Caller {
 public:
  Caller(const seccomp_notif& call, CallListener& listener)
      : thread_(static_cast<pid_t>(call.pid)),
        data_(call.data),
        listener_(listener) {}

  uint64_t Argument(size_t index) const { return data_.args[index]; }
  void Escape(const std::string& why) const {
    listener_.Hear({Call::Kind::kEscapes, why});
  }

  // The path in an argument, which starts from its current folder.
  void OnPath(Call::Kind kind, size_t path) const {
    Tell(kind, PathOf(AT_FDCWD, Argument(path)));
  }
  // The path in an argument, which starts from the folder in the one before.
  void OnPathAt(Call::Kind kind, size_t path) const {
    Tell(kind, PathAt(path));
  }

  void Open(const std::string& path, uint64_t flags) const {
    const bool writes =
        (flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)) != 0 &&
        (flags & O_TMPFILE) != O_TMPFILE;
    const bool replaces =
        (flags & (O_CREAT | O_EXCL | O_TRUNC)) == (O_CREAT | O_TRUNC);
    Tell(replaces ? Call::Kind::kReplaces
         : writes ? Call::Kind::kChanges
                  : Call::Kind::kReads,
         path);
  }

  void OpenAt2() const {
    if (uint64_t flags = 0; Read(Argument(2), &flags, sizeof flags) > 0)
      Open(PathAt(1), flags);
  }

  void RunAt() const {
    const std::string path = PathAt(1);
    Tell(Call::Kind::kRuns, path.empty() ? PathOfDescriptor(Number(0)) : path);
  }

  void List() const { Tell(Call::Kind::kLists, PathOfDescriptor(Number(0))); }

  void Move(const std::string& from, const std::string& to) const {
    if (!from.empty() && !to.empty())
      listener_.Hear({Call::Kind::kMoves, from, to});
  }

  // A datagram may go anywhere, by a call that we do not see.
  void MakeSocket() const {
    constexpr int kTypeBits = 0xf;
    const int type = Number(1) & kTypeBits;
    if (Number(0) != AF_NETLINK && type != SOCK_STREAM &&
        type != SOCK_SEQPACKET)
      Escape("has a socket for datagrams");
  }

  void Bind() const {
    const std::string name = LocalSocketName();
    if (absl::StartsWith(name, "/")) Tell(Call::Kind::kChanges, name);
    Tell(Call::Kind::kListens, name);
  }

  // Only now is a port known that the system has chosen.
  void Listen() const {
    const std::string status =
        ReadFile(OwnFolder() + "/status", 1U << 16U).value_or("");
    const size_t field = status.find("Tgid:");
    if (field == std::string::npos) return;
    const Descriptor process(static_cast<int>(
        syscall(kPidfdOpen, std::strtol(&status[field + 5], nullptr, 10), 0)));
    const Descriptor socket(
        static_cast<int>(syscall(kPidfdGetfd, process.get(), Number(0), 0)));
    Tell(Call::Kind::kListens, PortOf(socket.get()));
  }

  void Connect() const {
    sockaddr_storage address = {};
    Read(Argument(1), &address, std::min<size_t>(Argument(2), sizeof address));
    if (address.ss_family == AF_UNIX) {
      // The C library asks for daemons that few machines have.
      const std::string name = LocalSocketName();
      const bool is_missing = absl::StartsWith(name, "/") && !Exists(name);
      return Tell(is_missing ? Call::Kind::kLooksAt : Call::Kind::kConnects,
                  name);
    }
    if (address.ss_family == AF_UNSPEC || address.ss_family == AF_NETLINK)
      return;
    if (!IsLoopback(address)) return Escape("talks to another machine");
    // A stock binary tells us of its tests that way.
    const std::string port = PortIn(address);
    for (const std::string& own : EntriesOf("/proc/self/fd")) {
      if (int number = 0;
          absl::SimpleAtoi(BaseName(own), &number) && PortOf(number) == port)
        return;
    }
    Tell(Call::Kind::kConnects, port);
  }

  // For a call about one of the files of function_marks.h.
  std::optional<OwnAnswer> AnswerLoader() const {
    FunctionWatcher* const watcher = listener_.function_watcher();
    const bool opens = data_.nr == SYS_openat;
    if (watcher == nullptr || !(opens || data_.nr == kAccess))
      return std::nullopt;
    const std::string path = TextAt(Argument(opens ? 1 : 0));
    Descriptor file;
    if (path == PathOfLibrary(*watcher)) {
      file = OpenToRead(path).value_or(Descriptor());
    } else if (path == kMarksPath && opens) {
      file = OpenMarks(*watcher);
    } else if ((path == kMarksPath || path == kPreloadListPath) &&
               ShouldMark(thread_, *watcher)) {
      if (!opens) return OwnAnswer();
      file = OpenPreloadList(*watcher);
    }
    if (!opens || !file.is_open()) return std::nullopt;
    return OwnAnswer{std::move(file)};
  }

  // Empty if there is none, or it names no file of a disk.
  std::string PathOf(int folder, uint64_t address) const {
    return FromRoot(folder, TextAt(address));
  }
  std::string PathAt(size_t path) const {
    return PathOf(Number(path - 1), Argument(path));
  }

 private:
  int Number(size_t index) const { return static_cast<int>(Argument(index)); }
  std::string OwnFolder() const { return absl::StrCat("/proc/", thread_); }

  std::string TextAt(uint64_t address) const {
    std::array<char, PATH_MAX + 1> text = {};
    // A read that runs into a page which is not there might fail whole.
    constexpr size_t kPage = 4096;
    const size_t first = kPage - address % kPage;
    if (address == 0 || Read(address, text.data(), first) == 0) return "";
    if (std::strlen(text.data()) == first)
      Read(address + first, &text[first], PATH_MAX - first);
    return text.data();
  }

  Descriptor OpenMarks(FunctionWatcher& watcher) const {
    const bool is_fork = Argument(4) == 0;
    std::string paths(
        is_fork ? 0 : std::min<size_t>(Argument(5), kMostBytesOfModulePaths),
        '\0');
    paths.resize(Read(Argument(4), paths.data(), paths.size()));
    std::vector<std::string> files =
        absl::StrSplit(paths, '\0', absl::SkipEmpty());
    for (std::string& file : files) file = RealPath(FromRoot(AT_FDCWD, file));
    std::shared_ptr<const MarkOrders> orders =
        is_fork ? watcher.OrdersNumbered(Argument(5))
                : watcher.OrdersFor(files);
    Descriptor file;
    if (auto marks =
            orders ? FunctionMarks::Create(orders, is_fork, file) : nullptr)
      listener_.Hear({Call::Kind::kMarksFunctions, "", "", std::move(marks)});
    return file;
  }

  void Tell(Call::Kind kind, const std::string& text) const {
    if (!text.empty()) {
      listener_.Hear({kind, text});
    } else if (kind == Call::Kind::kRuns) {
      Escape("runs a program that has no file");
    }
  }

  size_t Read(uint64_t address, void* place, size_t size) const {
    const iovec ours = {place, size};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const iovec theirs = {reinterpret_cast<void*>(address), size};
    const ssize_t count = process_vm_readv(thread_, &ours, 1, &theirs, 1, 0);
    // With a bad address, the call will fail too.
    if (count < 0 && errno != EFAULT && errno != ESRCH)
      Escape("has a process that keeps its memory from us");
    return count < 0 ? 0 : static_cast<size_t>(count);
  }

  std::string PathOfDescriptor(int number) const {
    std::error_code error;
    return OnDisk(std::filesystem::read_symlink(
        number == AT_FDCWD ? OwnFolder() + "/cwd"
                           : absl::StrCat(OwnFolder(), "/fd/", number),
        error));
  }

  static std::string OnDisk(const std::string& path) {
    const std::string folder = path + "/";
    for (const char* other : {"/proc/", "/sys/", "/dev/pts/", "/dev/stdin/",
                              "/dev/stdout/", "/dev/stderr/"}) {
      if (absl::StartsWith(folder, other)) return "";
    }
    return absl::StartsWith(path, "/") ? path : "";
  }

  std::string FromRoot(int folder, std::string path) const {
    if (path.empty()) return "";
    if (path.front() != '/') {
      const std::string start = PathOfDescriptor(folder);
      if (start.empty()) return "";
      path = absl::StrCat(start, start == "/" ? "" : "/", path);
    }
    if (absl::StartsWith(path, "/dev/fd/")) path.replace(0, 4, "/proc/self");
    if (!absl::StartsWith(path, "/proc/")) return OnDisk(path);
    // Its exe, cwd, root and fd lead out of there.
    if (absl::string_view rest = path;
        absl::ConsumePrefix(&rest, "/proc/self/") ||
        absl::ConsumePrefix(&rest, "/proc/thread-self/"))
      path = absl::StrCat(OwnFolder(), "/", rest);
    std::error_code error;
    return OnDisk(std::filesystem::canonical(path, error));
  }

  std::string LocalSocketName() const {
    sockaddr_un address = {};
    const size_t size = std::min<size_t>(Argument(2), sizeof address);
    constexpr size_t kStart = offsetof(sockaddr_un, sun_path);
    if (size <= kStart || Read(Argument(1), &address, size) == 0 ||
        address.sun_family != AF_UNIX)
      return "";
    const std::string name(address.sun_path, size - kStart);
    return name.front() == '\0'
               ? "@" + name.substr(1)
               : FromRoot(AT_FDCWD, name.substr(0, name.find('\0')));
  }

  static bool IsLoopback(const sockaddr_storage& address) {
    uint32_t host =
        reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr;
    if (address.ss_family == AF_INET6) {
      const in6_addr& six =
          reinterpret_cast<const sockaddr_in6&>(address).sin6_addr;
      if (!IN6_IS_ADDR_V4MAPPED(&six))
        return IN6_IS_ADDR_LOOPBACK(&six) || IN6_IS_ADDR_UNSPECIFIED(&six);
      std::memcpy(&host, &six.s6_addr[12], sizeof host);
    } else if (address.ss_family != AF_INET) {
      return false;
    }
    return host == INADDR_ANY || ntohl(host) >> 24U == IN_LOOPBACKNET;
  }

  static std::string PortIn(const sockaddr_storage& address) {
    // Both families have it in the same place.
    return address.ss_family == AF_INET || address.ss_family == AF_INET6
               ? absl::StrCat(
                     "port ",
                     ntohs(reinterpret_cast<const sockaddr_in&>(address)
                               .sin_port))
               : "";
  }

  static std::string PortOf(int socket) {
    sockaddr_storage address = {};
    socklen_t size = sizeof address;
    getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
    return PortIn(address);
  }

  const pid_t thread_;
  const seccomp_data& data_;
  CallListener& listener_;
};

using Decoder = void (*)(const Caller&);

template <Call::Kind kind, size_t path = 0>
void OnPath(const Caller& caller) {
  caller.OnPath(kind, path);
}

template <Call::Kind kind, size_t path = 1>
void OnPathAt(const Caller& caller) {
  caller.OnPathAt(kind, path);
}

void MoveAt(const Caller& caller) {
  caller.Move(caller.PathAt(1), caller.PathAt(3));
}

// Contents do not show that two names are one file.
void MakeHardLink(const Caller& caller) { caller.Escape("makes a hard link"); }

void ChangeView(const Caller& caller) {
  caller.Escape("changes its view of the file system");
}

void ShareByKey(const Caller& caller) {
  if (static_cast<int>(caller.Argument(0)) != 0)
    caller.Escape(
        "shares memory or a queue with processes that it has not started");
}

const std::map<int, Decoder>& Decoders() {
  constexpr Call::Kind kLooksAt = Call::Kind::kLooksAt;
  constexpr Call::Kind kChanges = Call::Kind::kChanges;
  // NOLINTNEXTLINE(readability-identifier-length)
  using C = const Caller&;
  static const auto& decoders = *new std::map<int, Decoder>{
      {SYS_openat, [](C c) { c.Open(c.PathAt(1), c.Argument(2)); }},
      {kOpenat2, [](C c) { c.OpenAt2(); }},
      {SYS_newfstatat, OnPathAt<kLooksAt>},
      {SYS_statx, OnPathAt<kLooksAt>},
      {SYS_faccessat, OnPathAt<kLooksAt>},
      {kFaccessat2, OnPathAt<kLooksAt>},
      {SYS_readlinkat, OnPathAt<kLooksAt>},
      {SYS_chdir, OnPath<kLooksAt>},
      {SYS_statfs, OnPath<kLooksAt>},
      {SYS_getxattr, OnPath<kLooksAt>},
      {SYS_lgetxattr, OnPath<kLooksAt>},
      {SYS_inotify_add_watch, OnPath<kLooksAt, 1>},
      {SYS_getdents64, [](C c) { c.List(); }},
      {SYS_execve, OnPath<Call::Kind::kRuns>},
      {SYS_execveat, [](C c) { c.RunAt(); }},
      {SYS_mkdirat, OnPathAt<kChanges>},
      {SYS_mknodat, OnPathAt<kChanges>},
      {SYS_unlinkat, OnPathAt<kChanges>},
      {SYS_symlinkat, OnPathAt<kChanges, 2>},
      {SYS_fchmodat, OnPathAt<kChanges>},
      {kFchmodat2, OnPathAt<kChanges>},
      {SYS_fchownat, OnPathAt<kChanges>},
      {SYS_utimensat, OnPathAt<kChanges>},
      {SYS_truncate, OnPath<kChanges>},
      {SYS_setxattr, OnPath<kChanges>},
      {SYS_linkat, MakeHardLink},
      {SYS_renameat, MoveAt},
      {SYS_renameat2, MoveAt},
      {SYS_socket, [](C c) { c.MakeSocket(); }},
      {SYS_bind, [](C c) { c.Bind(); }},
      {SYS_listen, [](C c) { c.Listen(); }},
      {SYS_connect, [](C c) { c.Connect(); }},
      {SYS_shmget, ShareByKey},
      {SYS_semget, ShareByKey},
      {SYS_msgget, ShareByKey},
      {SYS_mq_open, ShareByKey},
      {SYS_chroot, ChangeView},
      {SYS_pivot_root, ChangeView},
      {SYS_mount, ChangeView},
      {SYS_umount2, ChangeView},
      {SYS_setns, ChangeView},
      {SYS_open_by_handle_at, ChangeView},
      {kOpenTree, ChangeView},
      {kIoUringSetup, [](C c) { c.Escape("uses io_uring"); }},
#ifdef __x86_64__
      {SYS_open,
       [](C c) { c.Open(c.PathOf(AT_FDCWD, c.Argument(0)), c.Argument(1)); }},
      {SYS_creat, OnPath<Call::Kind::kReplaces>},
      {SYS_stat, OnPath<kLooksAt>},
      {SYS_lstat, OnPath<kLooksAt>},
      {SYS_access, OnPath<kLooksAt>},
      {SYS_readlink, OnPath<kLooksAt>},
      {SYS_getdents, [](C c) { c.List(); }},
      {SYS_mkdir, OnPath<kChanges>},
      {SYS_mknod, OnPath<kChanges>},
      {SYS_rmdir, OnPath<kChanges>},
      {SYS_unlink, OnPath<kChanges>},
      {SYS_symlink, OnPath<kChanges, 1>},
      {SYS_chmod, OnPath<kChanges>},
      {SYS_chown, OnPath<kChanges>},
      {SYS_lchown, OnPath<kChanges>},
      {SYS_utime, OnPath<kChanges>},
      {SYS_utimes, OnPath<kChanges>},
      {SYS_link, MakeHardLink},
      {SYS_rename,
       [](C c) {
         c.Move(c.PathOf(AT_FDCWD, c.Argument(0)),
                c.PathOf(AT_FDCWD, c.Argument(1)));
       }},
#endif
  };
  return decoders;
}

// Gives the waiting process a copy of `file`, and returns its number there.
int HandOver(const Descriptor& file, const Descriptor& filter, uint64_t call) {
  // Older headers lack SECCOMP_IOCTL_NOTIF_ADDFD.
  struct Request {
    uint64_t call;
    std::array<uint32_t, 4> flags_from_to_flags;
  } request = {call, {0, static_cast<uint32_t>(file.get()), 0, O_CLOEXEC}};
  return ioctl(filter.get(), _IOW('!', 3, Request), &request);
}

sock_fprog call_filter = {};

}  // namespace

bool PrepareCallFilter() {
  // Before 5.9, a descriptor does not tell when its processes are gone.
  utsname system = {};
  uname(&system);
  char* rest = nullptr;
  const int64_t major = std::strtol(system.release, &rest, 10);
  if (major < 5 || (major == 5 && std::strtol(rest + 1, nullptr, 10) < 9))
    return false;

  constexpr sock_filter kShow = {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_USER_NOTIF};
  static auto& steps = *new std::vector<sock_filter>;
  steps = {{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, arch)},
           {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, kArchitecture},
           kShow,
           {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
           {BPF_JMP | BPF_JGE | BPF_K, 0, 1, kFirstUnknownCall},
           kShow};
  for (const auto& [number, decoder] : Decoders()) {
    steps.push_back(
        {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, static_cast<uint32_t>(number)});
    steps.push_back(kShow);
  }
  steps.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
  call_filter = {static_cast<uint16_t>(steps.size()), steps.data()};
  return true;
}

int EnterCallFilter() {
  if (geteuid() != 0) prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  // Without the second, older kernels slow the process down against Spectre.
  constexpr unsigned kFlags =
      SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  const auto enter = [](unsigned flags) {
    return static_cast<int>(
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &call_filter));
  };
  unsigned flags = kFlags | kWaitKillableOnceReceived;
  int filter = enter(flags);
  if (filter < 0 && errno == EINVAL) filter = enter(flags = kFlags);
  // Root in a container may lack the capability.
  if (filter < 0 && errno == EACCES &&
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
    filter = enter(flags);
  // From Linux 6.6, this has the caller hand its CPU straight to us, and back.
  constexpr uint64_t kWakeOnSameCpu = 1;
  ioctl(filter, _IOW('!', 4, uint64_t), kWakeOnSameCpu);
  return filter;
}

void AnswerCall(const Descriptor& filter, CallListener& listener,
                std::optional<uint64_t>& last) {
  seccomp_notif call = {};
  const bool has_come =
      ioctl(filter.get(), SECCOMP_IOCTL_NOTIF_RECV, &call) == 0;
  // The system numbers them in a row, and withdraws one that is interrupted.
  if (!has_come || (last && call.id != *last + 1))
    listener.Hear({Call::Kind::kWasInterrupted});
  if (!has_come) return;
  last = call.id;
  const Caller caller(call, listener);
  const auto decoder = Decoders().find(call.data.nr);
  seccomp_notif_resp answer = {call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  if (call.data.arch == kArchitecture && decoder != Decoders().end()) {
    decoder->second(caller);
    if (const std::optional<OwnAnswer> own = caller.AnswerLoader()) {
      answer.val =
          own->file.is_open() ? HandOver(own->file, filter, call.id) : 0;
      if (answer.val >= 0) answer.flags = 0;
      if (answer.val < 0) answer.val = 0;
    }
  } else {
    caller.Escape("makes a system call that we do not know");
  }
  if (ioctl(filter.get(), SECCOMP_IOCTL_NOTIF_SEND, &answer) != 0)
    listener.Hear({Call::Kind::kWasInterrupted});
}

bool LosesPrivileges(const std::string& program) {
  struct stat facts = {};
  return stat(program.c_str(), &facts) == 0 && S_ISREG(facts.st_mode) &&
         (((facts.st_mode & S_ISUID) != 0 && facts.st_uid != geteuid()) ||
          ((facts.st_mode & S_ISGID) != 0 && facts.st_gid != getegid()) ||
          getxattr(program.c_str(), "security.capability", nullptr, 0) > 0);
}

}  // namespace gtest_parallel::internal::os

#else

namespace gtest_parallel::internal::os {

bool PrepareCallFilter() { return false; }
int EnterCallFilter() { return -1; }
void AnswerCall(const Descriptor& /*filter*/, CallListener& /*listener*/,
                std::optional<uint64_t>& /*last*/) {}
bool LosesPrivileges(const std::string& /*program*/) { return false; }

}  // namespace gtest_parallel::internal::os

#endif
