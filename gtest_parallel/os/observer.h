// Answers the calls of all observed processes, on other threads: the
// coordinator itself waits for some of them, as when it starts or forks one.
// Each process that we start has a thread, with which it passes its CPU back
// and forth.

#ifndef GTEST_PARALLEL_OS_OBSERVER_H_
#define GTEST_PARALLEL_OS_OBSERVER_H_

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "gtest_parallel/os/calls.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal::os {

// It must outlive the processes, whose calls fail once it has gone.
class Observer {
 public:
  // Null if this system has no way to observe.
  static std::unique_ptr<Observer> Start();

  explicit Observer(std::pair<Descriptor, Descriptor> ends)
      : inbox_(std::move(ends.first)), outbox_(std::move(ends.second)) {}
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  ~Observer();

  // Before a process is started. It gives the number to Enter.
  uint64_t Expect(std::shared_ptr<CallListener> listener);
  // In that process, just before its exec. It allocates nothing.
  void Enter(uint64_t number) const;

 private:
  struct Filter {
    Descriptor descriptor;
    std::shared_ptr<CallListener> listener;
    std::optional<uint64_t> last_call;
  };

  // False if no thread can be had; `filters` is then as it was.
  bool ServeOnThread(std::vector<Filter>& filters);
  // Given none, it takes in the new ones.
  void Serve(std::vector<Filter> filters);

  const Descriptor inbox_;
  const Descriptor outbox_;

  std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<CallListener>> expected_;
  uint64_t last_number_ = 0;
  int threads_ = 0;
  std::condition_variable thread_ended_;
};

// Who hears the calls of a command. Nobody does if there is no listener.
struct Observing {
  Observer* observer = nullptr;
  std::shared_ptr<CallListener> listener;
};

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_OBSERVER_H_
