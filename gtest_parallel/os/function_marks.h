// How an observed process comes to mark the functions that it enters.
//
// glibc's loader looks for /etc/ld.so.preload in every process. The observer
// sees that call, and answers with a file that names our library. So the
// library reaches a script's children too, and no variable shows it. It then
// asks for its orders: see function_orders.h.

#ifndef GTEST_PARALLEL_OS_FUNCTION_MARKS_H_
#define GTEST_PARALLEL_OS_FUNCTION_MARKS_H_

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// The orders for all processes of one program and its libraries.
struct MarkOrders {
  virtual ~MarkOrders() = default;

  std::string plan;   // A MarkPlan.
  std::string sites;  // The end of the file.
};

// The shared memory of one process and its forks.
class FunctionMarks {
 public:
  // Null if it cannot be had. `file` is for the process.
  static std::shared_ptr<const FunctionMarks> Create(
      std::shared_ptr<const MarkOrders> orders, bool is_of_fork,
      Descriptor& file);

  FunctionMarks(const FunctionMarks&) = delete;
  FunctionMarks& operator=(const FunctionMarks&) = delete;
  ~FunctionMarks();

  const MarkOrders& orders() const { return *orders_; }
  // Then the process is a template's fork, and has loaded nothing itself.
  bool is_of_fork() const { return is_of_fork_; }
  // The file, up to its sites.
  absl::string_view bytes() const { return {memory_, size_}; }

 private:
  FunctionMarks() = default;

  std::shared_ptr<const MarkOrders> orders_;
  bool is_of_fork_ = false;
  char* memory_ = nullptr;
  size_t size_ = 0;
};

// The observer's thread calls these, while the process waits.
class FunctionWatcher {
 public:
  virtual ~FunctionWatcher() = default;

  virtual const Descriptor& library() const = 0;
  // Whether the library may be loaded into that program.
  virtual bool Suits(const std::string& program) = 0;
  // For the real paths of a program and its libraries. Null if there are none.
  virtual std::shared_ptr<const MarkOrders> OrdersFor(
      const std::vector<std::string>& files) = 0;
  virtual std::shared_ptr<const MarkOrders> OrdersNumbered(uint64_t number) = 0;
};

inline constexpr const char* kPreloadListPath = "/etc/ld.so.preload";

// Whether that thread's process is to get the library.
bool ShouldMark(pid_t thread, FunctionWatcher& watcher);
// The path by which a process loads the library, and a file that holds that.
std::string PathOfLibrary(const FunctionWatcher& watcher);
Descriptor OpenPreloadList(const FunctionWatcher& watcher);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_FUNCTION_MARKS_H_
