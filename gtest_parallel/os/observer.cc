#include "gtest_parallel/os/observer.h"

#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/os/call_filter.h"
#include "gtest_parallel/os/high_descriptors.h"
#include "gtest_parallel/os/signals.h"
#include "gtest_parallel/os/socket.h"

namespace gtest_parallel::internal::os {

std::unique_ptr<Observer> Observer::Start() {
  auto ends = SocketPair();
  if (!ends.ok() || !PrepareCallFilter()) return nullptr;
  ends->second = Descriptor(MoveUp(ends->second.Release()));
  auto observer = std::make_unique<Observer>(*std::move(ends));
  std::vector<Filter> none;
  return observer->ServeOnThread(none) ? std::move(observer) : nullptr;
}

Observer::~Observer() {
  shutdown(outbox_.get(), SHUT_RDWR);
  std::unique_lock lock(mutex_);
  thread_ended_.wait(lock, [&] { return threads_ == 0; });
}

bool Observer::ServeOnThread(std::vector<Filter>& filters) {
  using Task = std::pair<Observer*, std::vector<Filter>>;
  const auto serve = [](void* argument) -> void* {
    const std::unique_ptr<Task> task(static_cast<Task*>(argument));
    Observer& self = *task->first;
    self.Serve(std::move(task->second));
    const std::lock_guard lock(self.mutex_);
    --self.threads_;
    self.thread_ended_.notify_all();
    return nullptr;
  };
  auto task = std::make_unique<Task>(this, std::move(filters));
  const BlockedSignals blocked;
  const std::lock_guard lock(mutex_);
  pthread_t thread = {};
  if (pthread_create(&thread, nullptr, serve, task.get()) != 0) {
    filters = std::move(task->second);
    return false;
  }
  static_cast<void>(task.release());
  pthread_detach(thread);
  ++threads_;
  return true;
}

uint64_t Observer::Expect(std::shared_ptr<CallListener> listener) {
  listener->Hear({Call::Kind::kIsStarted});
  const std::lock_guard lock(mutex_);
  expected_[++last_number_] = std::move(listener);
  return last_number_;
}

void Observer::Enter(uint64_t number) const {
  const int filter = EnterCallFilter();
  if (filter < 0) return;
  iovec bytes = {&number, sizeof number};
  alignas(cmsghdr) std::array<char, 64> control = {};
  msghdr message = {};
  message.msg_iov = &bytes;
  message.msg_iovlen = 1;
  message.msg_control = control.data();
  message.msg_controllen = CMSG_SPACE(sizeof filter);
  cmsghdr* const header = CMSG_FIRSTHDR(&message);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof filter);
  std::memcpy(CMSG_DATA(header), &filter, sizeof filter);
  sendmsg(outbox_.get(), &message, 0);
  // If ours were still open and the other lost, the exec would wait for ever.
  close(filter);
}

void Observer::Serve(std::vector<Filter> filters) {
  const bool takes_new = filters.empty();
  std::vector<pollfd> awaited;
  while (takes_new || !filters.empty()) {
    awaited.clear();
    for (const Filter& filter : filters)
      awaited.push_back({filter.descriptor.get(), POLLIN, 0});
    awaited.push_back({inbox_.get(), 0, 0});  // For its end.
    if (takes_new) awaited.back().events = POLLIN;
    if (poll(awaited.data(), static_cast<nfds_t>(awaited.size()), -1) < 0)
      continue;
    for (size_t index = filters.size(); index-- > 0;) {
      if ((awaited[index].revents & POLLIN) != 0) {
        Filter& filter = filters[index];
        AnswerCall(filter.descriptor, *filter.listener, filter.last_call);
      } else if (awaited[index].revents != 0) {
        std::swap(filters[index], filters.back());
        filters.pop_back();
      }
    }
    if (awaited.back().revents == 0) continue;
    if (!takes_new) return;

    // One comes at a time, since each carries a descriptor.
    std::string bytes;
    std::vector<Descriptor> sent;
    if (Receive(inbox_, Wait::kNo, bytes, &sent) == Received::kEnd) return;
    uint64_t number = 0;
    if (bytes.size() != sizeof number || sent.empty()) continue;
    std::memcpy(&number, bytes.data(), sizeof number);
    std::vector<Filter> one(1);
    one.front().descriptor = std::move(sent.front());
    {
      const std::lock_guard lock(mutex_);
      one.front().listener = std::move(expected_.extract(number).mapped());
    }
    one.front().listener->Hear({Call::Kind::kIsObserved});
    if (!ServeOnThread(one)) filters.push_back(std::move(one.front()));
  }
}

}  // namespace gtest_parallel::internal::os
