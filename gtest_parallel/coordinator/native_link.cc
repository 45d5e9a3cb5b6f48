#include "gtest_parallel/coordinator/native_link.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/socket.h"
#include "gtest_parallel/protocol/claims.h"
#include "gtest_parallel/protocol/frame.h"
#include "gtest_parallel/protocol/messages.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {
namespace {

class NativeLink final : public Link {
 public:
  NativeLink(LinkSetup link_setup, const os::SharedWords& claims,
             WorkerInputs& inputs)
      : Link(std::move(link_setup)),
        claims_(claims[static_cast<size_t>(setup().request.worker)]),
        inputs_(inputs),
        first_test_(setup().catalog.TestsOf(setup().request.binary).first),
        first_suite_(setup().catalog.tests[first_test_].suite) {}

  absl::Status Start(int claims, ForkServer* forks) {
    absl::StatusOr<std::pair<os::Descriptor, os::Descriptor>> ends =
        os::SocketPair();
    if (!ends.ok()) return ends.status();
    socket_ = std::move(ends->first);

    const StartRequest& request = setup().request;
    Role role;
    role.kind = request.stage == Stage::kWorker ? Role::Kind::kWorker
                : request.stage == Stage::kProvision
                    ? Role::Kind::kProvisionHook
                    : Role::Kind::kDownHook;
    role.socket = ends->second.get();
    role.log = setup().log.file().descriptor();
    role.claims = claims;
    role.worker = request.worker;
    role.seed = request.seed;
    role.shuffled = setup().shuffled;
    role.collection_hash = binary().collection_hash;
    role.parameters_hash = binary().parameters_hash;

    os::Command command = CommandFor(role, std::move(setup().command));
    command.output = setup().log.outlet();
    absl::StatusOr<std::unique_ptr<Child>> child =
        forks != nullptr
            ? forks->Fork(std::move(command), std::move(ends->second))
            : SpawnChild(command, setup().guardian);
    if (!child.ok()) return child.status();
    Adopt(*std::move(child));
    return absl::OkStatus();
  }

  void AddDescriptors(std::vector<int>& descriptors) const override {
    if (listening_) descriptors.push_back(socket_.get());
  }

  Duration Patience() const override {
    return outbox_.empty() ? kNever : std::chrono::milliseconds(1);
  }

  bool MayGoUnread() const override {
    // A lasting worker rings if it waits. The others are about to exit, which
    // rings no bell.
    return setup().request.stage == Stage::kWorker &&
           binary().driver == Driver::kLasting && !dismissed_ && listening_ &&
           outbox_.empty();
  }

  bool Read() override {
    if (!outbox_.empty()) os::SendWhatFits(socket_, outbox_);
    if (!listening_) return false;
    const os::Received received =
        os::Receive(socket_, os::Wait::kNo, remarks_.Inbox());
    // The end of the stream is not the end of the process: its status will
    // tell.
    listening_ = received != os::Received::kEnd;
    if (received != os::Received::kBytes) return false;
    const Duration now = setup().clock.Now().wall;
    while (listening_) {
      const auto payload = remarks_.Next();
      if (payload.ok() && !*payload) break;
      if (!payload.ok()) {
        Disbelieve(payload.status().message());
      } else if (std::optional<Remark> remark = Decode<Remark>(**payload)) {
        Take(*remark, now);
      } else {
        Disbelieve("a message that makes no sense");
      }
    }
    return true;
  }

  void Give(const Lease& lease) override {
    Lease own = lease;
    for (TestId& test : own.tests) test -= first_test_;
    claims_.Open(lease.tests.size());
    Send(std::move(own));
  }

  void Dismiss() override {
    dismissed_ = true;
    Send(Dismissal());
  }

  size_t TakeBack(size_t keep) override { return claims_.CutTo(keep); }

 private:
  void Send(const Order& order) {
    Post(order, outbox_);
    os::SendWhatFits(socket_, outbox_);
  }

  void Disbelieve(absl::string_view what) {
    listening_ = false;
    Hear(Misbehaved{"protocol",
                    absl::StrCat("the worker sent ", what,
                                 "; a test may have written to its socket")});
  }

  void Take(Remark& remark, Duration now) {
    Event* const event = std::get_if<Event>(&remark.body);
    if (event == nullptr)
      return Send(setup().catalog.Only(setup().request.binary));
    if (!Renumber(*event)) return Disbelieve("a suite that does not exist");
    if (const auto* returned = std::get_if<HookReturned>(event);
        returned != nullptr && setup().request.stage == Stage::kProvision)
      inputs_ = returned->inputs;
    LogReader& log = setup().log;
    Excerpt output = log.TakeUpTo(remark.log_size);
    if (std::holds_alternative<TestStarted>(*event) ||
        std::holds_alternative<PhaseEntered>(*event))
      log.StartCountingAt(remark.log_size);
    setup().hear({std::move(*event),
                  std::min(now, setup().clock.Since(remark.at)),
                  std::move(output)});
  }

  // From the binary's own ids to the catalog's. The core checks all but these
  // suites.
  bool Renumber(Event& event) {
    if (auto* started = std::get_if<TestStarted>(&event)) {
      started->test += first_test_;
    } else if (auto* finished = std::get_if<TestFinished>(&event)) {
      finished->test += first_test_;
    } else if (auto* entered = std::get_if<PhaseEntered>(&event)) {
      entered->suite += first_suite_;
    } else if (auto* property = std::get_if<PropertyRecorded>(&event)) {
      property->id += property->owner == PropertyRecorded::Owner::kTest
                          ? first_test_
                          : first_suite_;
    } else if (auto* collected = std::get_if<Collected>(&event)) {
      for (SuiteId& suite : collected->shifted_suites) {
        suite += first_suite_;
        if (suite >= setup().catalog.suites.size()) return false;
      }
    }
    return true;
  }

  const Claims claims_;
  WorkerInputs& inputs_;
  const TestId first_test_;
  const SuiteId first_suite_;
  os::Descriptor socket_;
  bool listening_ = true;
  bool dismissed_ = false;
  FrameReader remarks_{kMaxFrameBytes};
  std::string outbox_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Link>> OpenNativeLink(
    LinkSetup setup, const os::SharedWords& claims, ForkServer* forks,
    WorkerInputs& inputs) {
  auto link = std::make_unique<NativeLink>(std::move(setup), claims, inputs);
  if (absl::Status started = link->Start(claims.descriptor(), forks);
      !started.ok())
    return started;
  return link;
}

}  // namespace gtest_parallel::internal
