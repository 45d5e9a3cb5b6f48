// ProcessPool, continued: waiting for processes, signals and timers.
#include <algorithm>
#include <chrono>

#include "gtest_parallel/coordinator/process_pool.h"
#include "gtest_parallel/os/terminal.h"

namespace gtest_parallel::internal {
namespace {

using std::chrono::milliseconds;

// How often the output is looked at, and the console brought up to date.
constexpr Duration kTick = milliseconds(200);
constexpr Duration kTickWhenEchoing = milliseconds(20);
// A console that has just been written gathers its next lines for this long.
constexpr Duration kBetweenFlushes = milliseconds(20);
// So that no worker of quick tests keeps the others waiting.
constexpr int kMostReadsInARow = 4;
// To wake for each event would take a core from a worker each time. So while
// events keep coming, they are left to gather for this long.
constexpr Duration kDoze = milliseconds(5);

}  // namespace

void ProcessPool::Drive(Run& run, Reporter& reporter) {
  run_ = &run;
  reporter_ = &reporter;
  Obey({});
  const Duration tick = options_.echo ? kTickWhenEchoing : kTick;
  Duration next_tick = clock_.Now().wall + tick;
  Duration next_flush{};
  for (Duration due = run.Advance(clock_.Now()); !run.IsOver();
       due = run.Advance(clock_.Now())) {
    if (!failed_starts_.empty()) {
      for (auto& [process, failure] : std::exchange(failed_starts_, {}))
        run.Hear(process, {std::move(failure), clock_.Now().wall, {}},
                 clock_.Now());
      continue;
    }
    Duration wake = next_tick;
    if (const Duration now = clock_.Now().wall; now < next_flush) {
      wake = std::min(wake, next_flush);
    } else {
      reporter.Flush(now);
      next_flush = now + kBetweenFlushes;
    }
    const auto time_left = [&] {
      const Instant now = clock_.Now();
      return std::min(due - now.active, wake - now.wall);
    };
    if (MayDoze()) claims_->Doze(std::clamp(time_left(), {}, kDoze));
    Await(time_left());
    if (clock_.Now().wall < next_tick) continue;
    for (const auto& [process, tenancy] : tenancies_) {
      if (!tenancy.link) continue;
      tenancy.link->Inspect();
      if (record_.workers == 1 && !options_.echo) tenancy.link->Peek();
    }
    next_tick = clock_.Now().wall + tick;
  }
}

bool ProcessPool::MayDoze() const {
  return has_caught_up_ && !tenancies_.empty() &&
         std::all_of(
             tenancies_.begin(), tenancies_.end(), [](const auto& entry) {
               return entry.second.link && entry.second.link->MayGoUnread() &&
                      entry.second.link->log().inlet() < 0;
             });
}

void ProcessPool::Await(Duration timeout) {
  std::vector<int> descriptors;
  // Each link, with the end of its descriptors, of which its log's is last.
  std::vector<std::pair<Link*, size_t>> links;
  Duration patience = kNever;
  for (const auto& [process, tenancy] : tenancies_) {
    if (!tenancy.link) continue;
    tenancy.link->AddDescriptors(descriptors);
    descriptors.push_back(tenancy.link->log().inlet());
    links.emplace_back(tenancy.link.get(), descriptors.size());
    patience = std::min(patience, tenancy.link->Patience());
  }
  const size_t first_server = descriptors.size();
  for (const auto& [binary, server] : fork_servers_)
    descriptors.push_back(server->descriptor());

  const os::Signals signals =
      signals_.Wait(descriptors, std::min(timeout, patience));

  const auto any_ready = [&](size_t begin, size_t end) {
    return std::any_of(descriptors.data() + begin, descriptors.data() + end,
                       [](int descriptor) { return descriptor >= 0; });
  };
  size_t begin = 0;
  int most_reads = 0;
  for (const auto& [link, end] : links) {
    if (!any_ready(std::exchange(begin, end), end) &&
        link->Patience() == kNever)
      continue;
    if (descriptors[end - 1] >= 0) link->log().CatchUp();
    int reads = 0;
    while (reads < kMostReadsInARow && link->Read()) ++reads;
    most_reads = std::max(most_reads, reads);
  }
  has_caught_up_ = most_reads > 0 && most_reads < kMostReadsInARow;
  Obey(signals);
  bool may_have_ended = signals.child_ended || patience != kNever;
  if (signals.child_ended || any_ready(first_server, descriptors.size())) {
    for (const auto& [binary, server] : fork_servers_)
      may_have_ended = server->Read() || may_have_ended;
  }
  if (may_have_ended) CollectEnds();
}

void ProcessPool::Obey(const os::Signals& signals) {
  // An endless run has no verdict to reach, and now has no reader either.
  if (record_.repeat < 0 && os::StdoutIsAbandoned()) os::EndForBrokenPipe();
  if (os::EndWasRequested())
    run_->Interrupt(os::SignalName(os::EndSignal()), clock_.Now());
  if (signals.status_wanted) run_->Announce(clock_.Now());
  if (signals.suspend_wanted) Suspend();
}

void ProcessPool::CollectEnds() {
  for (auto next = tenancies_.begin(); next != tenancies_.end();) {
    // Hearing of its end may release the tenancy, or start its next stage.
    auto& [process, tenancy] = *next++;
    std::optional<Heard> last =
        tenancy.link ? tenancy.link->CheckEnd() : std::nullopt;
    if (!last) continue;
    if (tenancy.stage == Stage::kProvision)
      tenancy.provisioner = tenancy.link->TakeChild();
    tenancy.link.reset();
    run_->Hear(process, *std::move(last), clock_.Now());
  }
  DropForkServers([](const ForkServer& server) { return server.IsDead(); });
  if (workshop_) workshop_->orphans().ReapEnded();
}

void ProcessPool::Suspend() {
  const auto signal_all = [this](os::GroupSignal signal) {
    for (const auto& [process, tenancy] : tenancies_) {
      if (tenancy.link) tenancy.link->Signal(signal);
    }
  };
  signal_all(os::GroupSignal::kStop);
  os::SuspendSelf();
  signal_all(os::GroupSignal::kContinue);
}

}  // namespace gtest_parallel::internal
