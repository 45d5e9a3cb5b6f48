#include "gtest_parallel/os/observer.h"

#include <poll.h>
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
  const auto serve = [](void* self) -> void* {
    static_cast<Observer*>(self)->Serve();
    return nullptr;
  };
  const BlockedSignals blocked;
  observer->has_thread_ =
      pthread_create(&observer->thread_, nullptr, serve, observer.get()) == 0;
  return observer->has_thread_ ? std::move(observer) : nullptr;
}

Observer::~Observer() {
  shutdown(outbox_.get(), SHUT_WR);
  if (has_thread_) pthread_join(thread_, nullptr);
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

void Observer::Serve() {
  struct Filter {
    Descriptor descriptor;
    std::shared_ptr<CallListener> listener;
    std::optional<uint64_t> last_call;
  };
  std::vector<Filter> filters;
  std::vector<pollfd> awaited;
  while (true) {
    awaited.clear();
    for (const Filter& filter : filters)
      awaited.push_back({filter.descriptor.get(), POLLIN, 0});
    awaited.push_back({inbox_.get(), POLLIN, 0});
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

    // One comes at a time, since each carries a descriptor.
    std::string bytes;
    std::vector<Descriptor> sent;
    if (Receive(inbox_, Wait::kNo, bytes, &sent) == Received::kEnd) return;
    uint64_t number = 0;
    if (bytes.size() != sizeof number || sent.empty()) continue;
    std::memcpy(&number, bytes.data(), sizeof number);
    const std::lock_guard lock(mutex_);
    filters.push_back({std::move(sent.front()),
                       std::move(expected_.extract(number).mapped()),
                       {}});
    filters.back().listener->Hear({Call::Kind::kIsObserved});
  }
}

}  // namespace gtest_parallel::internal::os
