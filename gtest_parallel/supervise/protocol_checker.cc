#include "gtest_parallel/supervise/protocol_checker.h"

#include <algorithm>
#include <variant>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {

std::string Violation(const Event& event, const Catalog& catalog,
                      const Slot& slot) {
  const SlotProcess& process = *slot.process;
  const auto is_foreign = [&](SuiteId suite) {
    return suite >= catalog.suites.size() ||
           catalog.suites[suite].binary != process.binary;
  };
  if (const auto* collected = std::get_if<Collected>(&event)) {
    if (std::any_of(collected->shifted_suites.begin(),
                    collected->shifted_suites.end(), is_foreign))
      return "named a suite that does not exist";
  } else if (const auto* property = std::get_if<PropertyRecorded>(&event)) {
    if (property->owner == Owner::kSuite && is_foreign(property->id))
      return "named a suite that does not exist";
  } else if (const auto* entered = std::get_if<PhaseEntered>(&event)) {
    if (entered->phase <= Phase::kCollection || entered->phase > Phase::kExit ||
        (IsSuitePhase(entered->phase) && is_foreign(entered->suite)))
      return "entered a phase that does not exist";
  } else if (IsAnyOf<EnvironmentsSetUp>(event)) {
    if (process.has_environments || process.test)
      return "set its Environments up twice";
  } else if (IsAnyOf<LeaseWanted>(event)) {
    if (process.test || process.wants_lease || process.leaving ||
        (slot.given && (slot.Unstarted() > 0 || !process.lasting)))
      return "asked for more tests before it had run its own";
  } else if (IsAnyOf<TestStarted>(event) && process.test) {
    return absl::StrCat("started a test before it had finished ",
                        catalog.FullName(*process.test));
  } else if (const auto ended = TestEndedBy(event)) {
    if (ended != process.test) return "finished a test that it had not started";
  } else if (IsAnyOf<HookReturned>(event)) {
    return "returned from a hook that it was not running";
  }
  return "";
}

}  // namespace gtest_parallel::internal
