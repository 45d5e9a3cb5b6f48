#include "gtest_parallel/drivers/command/command_driver.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gtest_parallel/drivers/batch_link.h"
#include "gtest_parallel/model/hash.h"

namespace gtest_parallel::internal {
namespace {

class CommandLink final : public BatchLink {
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

class CommandDriver final : public Driver {
  bool TakeUnlisted(const std::string& name, Finding& finding) override {
    Binary& binary = finding.catalog.binaries.emplace_back();
    binary.abilities = kCommand;
    binary.collection_hash = Hash().Add(name).value();
    finding.catalog.AddSuite(name, std::nullopt);
    finding.catalog.AddTest("main", "", 0);
    return true;
  }

  absl::StatusOr<std::unique_ptr<Link>> Start(LinkSetup setup) override {
    return std::make_unique<CommandLink>(std::move(setup));
  }
};

}  // namespace

std::shared_ptr<Driver> MakeCommandDriver() {
  return std::make_shared<CommandDriver>();
}

}  // namespace gtest_parallel::internal
