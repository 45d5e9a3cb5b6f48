#include "gtest_parallel/supervise/sequence.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/supervise/entry_trials.h"

namespace gtest_parallel::internal {

void Sequence::Open(std::vector<std::vector<TestId>> tests, int64_t iteration,
                    bool prioritise) {
  const Catalog& catalog = context_.catalog;
  iteration_ = iteration;
  prioritise_ = prioritise;
  // A disabled entry keeps its place in the order.
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    if (catalog.tests[test].selection != Selection::kExcluded)
      open_[catalog.SuiteOf(test).binary];
  }
  std::vector<BinaryId> ready;
  for (auto& [binary, step] : open_) {
    step.tests = std::move(tests[binary]);
    for (const BinaryId before : context_.plan.For(binary).after) {
      const auto other = open_.find(before);
      if (other == open_.end()) continue;
      other->second.followers.push_back(binary);
      ++step.awaited;
    }
    if (step.awaited == 0) ready.push_back(binary);
  }
  for (const BinaryId binary : ready) {
    if (!Begin(binary)) Finish(binary);
  }
}

bool Sequence::HasFailed(BinaryId binary) const {
  const auto [first, end] = context_.catalog.TestsOf(binary);
  const auto last_results = context_.record.last_results.begin();
  return std::any_of(last_results + first, last_results + end,
                     [](const LastResult& last) {
                       return last.verdict && FailsRun(*last.verdict, false);
                     });
}

bool Sequence::Begin(BinaryId binary) {
  const std::vector<TestId> tests = std::exchange(open_[binary].tests, {});
  for (const BinaryId set_up : context_.plan.For(binary).set_ups) {
    if (!HasFailed(set_up)) continue;
    for (const TestId test : tests) {
      context_.ledger.LastResultOf(test).was_blocked = true;
      context_.ledger.Abandon(
          test, iteration_, Verdict::kCancelled,
          absl::StrCat("the fixture's set-up ",
                       context_.catalog.binaries[set_up].name,
                       " did not pass"));
    }
    return false;
  }
  context_.scheduler.Add(context_.trials.Admit(tests, iteration_), iteration_,
                         prioritise_);
  return !tests.empty();
}

void Sequence::Finish(BinaryId binary) {
  for (std::vector<BinaryId> done = {binary}; !done.empty();) {
    const auto step = open_.extract(done.back());
    done.pop_back();
    for (const BinaryId follower : step.mapped().followers) {
      if (--open_[follower].awaited == 0 && !Begin(follower))
        done.push_back(follower);
    }
  }
}

void Sequence::NoteIdle(BinaryId binary) {
  const auto step = open_.find(binary);
  if (step != open_.end() && step->second.awaited == 0 &&
      !context_.trials.Continue(binary))
    Finish(binary);
}

void Sequence::NoteAllIdle() {
  std::vector<BinaryId> begun;
  for (const auto& [binary, step] : open_) {
    if (step.awaited == 0) begun.push_back(binary);
  }
  if (begun.empty()) Abandon(Verdict::kLost, "its entry waits for itself");
  for (const BinaryId binary : begun) NoteIdle(binary);
}

void Sequence::Abandon(Verdict verdict, const std::string& reason) {
  for (const auto& [binary, step] : std::exchange(open_, {})) {
    context_.trials.GiveUp(binary, verdict, reason);
    for (const TestId test : step.tests)
      context_.ledger.Abandon(test, iteration_, verdict, reason);
  }
}

}  // namespace gtest_parallel::internal
