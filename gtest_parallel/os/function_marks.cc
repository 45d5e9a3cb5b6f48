#include "gtest_parallel/os/function_marks.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/os/function_orders.h"
#include "gtest_parallel/os/log_file.h"

namespace gtest_parallel::internal::os {
namespace {

// Each is a mapping of ours until its test has ended. A script that starts more
// programs than this depends on their whole files.
constexpr int kMostFunctionMarks = 8192;
std::atomic<int> function_marks_alive{0};

}  // namespace

std::shared_ptr<const FunctionMarks> FunctionMarks::Create(
    std::shared_ptr<const MarkOrders> orders, bool is_of_fork,
    Descriptor& file) {
  MarkPlan plan;
  std::memcpy(&plan, orders->plan.data(), sizeof plan);
  const auto sites = static_cast<off_t>(plan.modules.front().sites);
  absl::StatusOr<Descriptor> memory = NamelessMemory("", kMarksName);
  if (function_marks_alive >= kMostFunctionMarks || !memory.ok() ||
      ftruncate(memory->get(), sites) != 0)
    return nullptr;
  if (!is_of_fork && !(WriteAll(memory->get(), orders->plan).ok() &&
                       lseek(memory->get(), sites, SEEK_SET) == sites &&
                       WriteAll(memory->get(), orders->sites).ok()))
    return nullptr;
  void* const mapped = mmap(nullptr, static_cast<size_t>(sites), PROT_READ,
                            MAP_SHARED, memory->get(), 0);
  if (mapped == MAP_FAILED) return nullptr;
  ++function_marks_alive;
  std::shared_ptr<FunctionMarks> marks(new FunctionMarks);
  marks->orders_ = std::move(orders);
  marks->is_of_fork_ = is_of_fork;
  marks->memory_ = static_cast<char*>(mapped);
  marks->size_ = static_cast<size_t>(sites);
  file = *std::move(memory);
  return marks;
}

FunctionMarks::~FunctionMarks() {
  munmap(memory_, size_);
  --function_marks_alive;
}

bool ShouldMark(pid_t thread, FunctionWatcher& watcher) {
  const std::string folder = absl::StrCat("/proc/", thread);
  // A debugger's breakpoints would lie in our jumps.
  return !Exists(kPreloadListPath) &&
         watcher.Suits(RealPath(folder + "/exe")) &&
         absl::StrContains(ReadFile(folder + "/status", 1U << 16U).value_or(""),
                           "TracerPid:\t0\n");
}

std::string PathOfLibrary(const FunctionWatcher& watcher) {
  return PathForOthers(watcher.library().get());
}

Descriptor OpenPreloadList(const FunctionWatcher& watcher) {
  absl::StatusOr<Descriptor> list = NamelessMemory("");
  return list.ok() && WriteAll(list->get(), PathOfLibrary(watcher)).ok()
             ? *std::move(list)
             : Descriptor();
}

}  // namespace gtest_parallel::internal::os
