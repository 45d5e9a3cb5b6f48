#include "tools/wrapper/opaque_link.h"

#include <utility>
#include <vector>

#include "tools/wrapper/batch_link.h"

namespace gtest_parallel::internal {
namespace {

class OpaqueLink final : public BatchLink {
 public:
  using BatchLink::BatchLink;

  void AddDescriptors(std::vector<int>& /*descriptors*/) const override {}
  Duration Patience() const override {
    return announced_ ? kNever : Duration();
  }

 private:
  absl::Status Prepare(const Lease& lease, os::Command& /*command*/) override {
    test_ = lease.tests.front();
    return absl::OkStatus();
  }

  bool ReadFromProcess() override {
    if (std::exchange(announced_, true)) return false;
    Hear(EnvironmentsSetUp());
    Hear(TestStarted{test_});
    return false;
  }

  Heard ConcludeProcess(Exited exited) override {
    LogReader& log = setup().log;
    Heard last = {exited, setup().clock.Now().wall,
                  log.TakeUpTo(log.file().Size())};
    if (!exited.status.code) return last;
    Part part;
    part.message = "the program " + exited.status.Describe();
    part.file = binary().path;
    last.event = exited.status.ok()
                     ? Event(TestFinished{test_, Outcome::kPassed})
                     : PartRecorded{std::move(part)};
    setup().hear(std::move(last));
    if (!exited.status.ok()) Hear(TestFinished{test_, Outcome::kFailed});
    Hear(PhaseEntered{Phase::kExit, 0});
    return {Exited{{"", 0}}, setup().clock.Now().wall, {}};
  }

  TestId test_ = 0;
  bool announced_ = false;
};

}  // namespace

std::unique_ptr<Link> OpenOpaqueLink(LinkSetup setup) {
  return std::make_unique<OpaqueLink>(std::move(setup));
}

}  // namespace gtest_parallel::internal
