#include "gtest_parallel/worker/host.h"

#include <atomic>
#include <cstdint>
#include <utility>

#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/result.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/worker/subtests.h"

namespace gtest_parallel::internal {
namespace {

std::atomic<Host*> current_host{nullptr};

class Relay final : public Observer {
  void OnPhase(Phase phase, SuiteId suite) override {
    TellHost(PhaseEntered{phase, suite});
  }
  void OnEnvironmentsSetUp(Outcome outcome) override {
    TellHost(EnvironmentsSetUp{outcome});
  }
  void OnTestStart(TestId test) override { TellHost(TestStarted{test}); }
  void OnAssertion(const Assertion& assertion) override {
    NoteInSubtests(assertion.is_skip ? Outcome::kSkipped : Outcome::kFailed);
    TellHost(PartRecorded{PartOf(assertion)});
  }
  void OnProperty(Owner owner, uint32_t id, const char* key,
                  const char* value) override {
    TellHost(PropertyRecorded{owner, id, Abridge(key, kMaxMessageBytes),
                              Abridge(value, kMaxMessageBytes)});
  }
  void OnTestEnd(TestId test, Outcome outcome) override {
    TellHost(TestFinished{test, outcome});
  }
  void OnFailFast() override { TellHost(FailFastSet()); }
};

}  // namespace

void ListenFor(Host* host) { current_host = host; }

void TellHost(OwnEvent event) {
  if (Host* const host = current_host) host->Tell(std::move(event));
}

Observer& HostsObserver() {
  static Relay relay;
  return relay;
}

Part PartOf(const Assertion& assertion) {
  return MakePart(assertion.is_skip, assertion.file, assertion.line,
                  assertion.message);
}

}  // namespace gtest_parallel::internal
