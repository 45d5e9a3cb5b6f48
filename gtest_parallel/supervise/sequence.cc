#include "gtest_parallel/supervise/sequence.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {

void Sequence::Open(int64_t iteration) {
  const auto binaries = static_cast<BinaryId>(record_.catalog.binaries.size());
  const bool has_turns = !plan_.For(0).turns.empty();
  steps_.assign(has_turns ? 0 : binaries, Step());
  running_.clear();
  const auto order = [&](size_t before, size_t after) {
    steps_[before].followers.push_back(after);
    ++steps_[after].awaited;
  };
  for (BinaryId binary = 0; binary < binaries; ++binary) {
    const BinaryPolicy& policy = plan_.For(binary);
    for (const auto& [entry, turn] : policy.turns) {
      steps_.resize(std::max<size_t>(steps_.size(), turn + 1));
      steps_[turn].binary = binary;
    }
    if (has_turns) continue;
    steps_[binary].binary = binary;
    for (const BinaryId before : policy.after) order(before, binary);
  }
  left_ = steps_.size();
  for (size_t index = 0; index < steps_.size(); ++index) {
    steps_[index].iteration = iteration;
    if (has_turns && index > 0) order(index - 1, index);
    if (stopped_) steps_[index].awaited = 0;
    if (steps_[index].awaited == 0) ready_.push_back(index);
  }
}

void Sequence::Add(BinaryId binary, const std::vector<TestId>& tests) {
  const std::map<const Entry*, uint32_t>& turns = plan_.For(binary).turns;
  for (const TestId test : tests) {
    const Entry* const entry = record_.catalog.tests[test].entry.get();
    steps_[turns.empty() ? binary : turns.at(entry)].tests.push_back(test);
  }
  for (auto [step, end] = listing_.equal_range(binary); step != end; ++step)
    ready_.push_back(step->second);
  listing_.erase(binary);
}

std::optional<Sequence::Refusal> Sequence::RefusalOf(const Step& step) {
  if (stopped_) return stopped_;
  for (const BinaryId set_up : plan_.For(step.binary).set_ups) {
    if (!ledger_.HasFailed(set_up)) continue;
    return Refusal{Verdict::kCancelled,
                   absl::StrCat(kOfSetUp, record_.catalog.binaries[set_up].name,
                                " did not pass")};
  }
  const std::string& resource_file = plan_.For(step.binary).resource_file;
  if (resource_file.empty()) return std::nullopt;
  scheduler_.AdoptResources(resource_file);
  for (const TestId test : step.tests) {
    const std::string shortage =
        scheduler_.bookings().Shortage(plan_.policies.For(test).equipment.uses);
    if (!shortage.empty()) return Refusal{Verdict::kFailed, shortage};
  }
  return std::nullopt;
}

void Sequence::LeaveOutUnchanged(Step& step) {
  const std::set<TestId> left_out = plan_.left_out_of(step.tests);
  const auto leaves_out = [&](TestId test) {
    if (left_out.count(test) == 0) return false;
    ledger_.Withdraw(test, step.iteration);
    return true;
  };
  step.tests.erase(
      std::remove_if(step.tests.begin(), step.tests.end(), leaves_out),
      step.tests.end());
}

void Sequence::Advance() {
  for (; !ready_.empty(); ready_.pop_front()) {
    const size_t index = ready_.front();
    Step& step = steps_[index];
    const std::optional<Refusal> refusal = RefusalOf(step);
    if (!refusal && plan_.left_out_of) LeaveOutUnchanged(step);
    if (!record_.catalog.binaries[step.binary].is_listed) {
      if (listing_.count(step.binary) == 0)
        wanted_.push_back({step.binary, !refusal});
      listing_.emplace(step.binary, index);
    } else if (refusal || step.tests.empty()) {
      for (const TestId test : step.tests) {
        ledger_.LastResultOf(test).was_blocked |=
            !stopped_ && refusal->verdict == Verdict::kCancelled;
        ledger_.Abandon(test, step.iteration, refusal->verdict,
                        refusal->reason);
      }
      Finish(index);
    } else {
      running_[step.binary] = index;
      Queue(step);
    }
  }
  scheduler_.Expect(listing_.size());
}

void Sequence::Queue(const Step& step) {
  const Hints& hints = plan_.hints;
  Request request = {{}, step.iteration};
  for (const TestId test : step.tests) {
    const auto due = plan_.not_before.find(test);
    if (due == plan_.not_before.end()) {
      request.tests.push_back(test);
    } else {
      scheduler_.Queue(
          {{test}, step.iteration, 1, Purpose::kVerdicts, due->second});
    }
  }
  // Entries that share a turn keep their order.
  request.prioritise = (!hints.durations.empty() || !hints.failed.empty()) &&
                       (plan_.workers > 1 || !plan_.failed_last_time.empty() ||
                        plan_.quickest_first) &&
                       !record_.shuffled &&
                       plan_.For(step.binary).turns.size() <= 1;
  scheduler_.Queue(request);
}

bool Sequence::Repeat(Step& step) {
  if (!record_.settings.repeats_until_failure ||
      ++step.iteration >= record_.repeat)
    return false;
  // CTest repeats only an entry that has passed.
  const auto is_over = [&](TestId id) {
    const Test& test = record_.catalog.tests[id];
    const EntryProperties& has = *test.entry->properties;
    return ledger_.HasFailed(test.entry.get()) ||
           (record_.last_results[id].verdict == Verdict::kSkipped &&
            (has.skip_return_code || !has.skip_regular_expression.empty()));
  };
  step.tests.erase(
      std::remove_if(step.tests.begin(), step.tests.end(), is_over),
      step.tests.end());
  step.rounds_of_checks = 0;
  ledger_.Expect(step.tests, step.iteration);
  Queue(step);
  return !step.tests.empty();
}

void Sequence::Finish(size_t index) {
  --left_;
  if (stopped_) return;
  for (const size_t follower : steps_[index].followers) {
    if (--steps_[follower].awaited == 0) ready_.push_back(follower);
  }
}

void Sequence::NoteIdle(BinaryId binary) {
  const auto running = running_.find(binary);
  if (running == running_.end()) return;
  Step& step = steps_[running->second];
  if (!stopped_ &&
      (exit_checks_.BeginRound(step.tests, step.rounds_of_checks) ||
       Repeat(step)))
    return;
  Finish(running_.extract(running).mapped());
  Advance();
}

void Sequence::NoteAllIdle() {
  if (running_.empty() && !IsOver())
    return Stop(Verdict::kLost, "its entry waits for itself");
  for (const auto& [binary, index] : std::map(running_)) NoteIdle(binary);
}

void Sequence::Stop(Verdict verdict, const std::string& reason) {
  if (stopped_) return;
  stopped_ = {verdict, reason};
  for (size_t index = 0; index < steps_.size(); ++index) {
    if (std::exchange(steps_[index].awaited, 0) > 0) ready_.push_back(index);
  }
  Advance();
}

}  // namespace gtest_parallel::internal
