#include "gtest_parallel/worker/subtests.h"

#include <algorithm>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/worker/host.h"

namespace gtest_parallel::internal {
namespace {

struct OpenSubtest {
  uint32_t id = 0;
  std::thread::id thread;
  std::string name;
  Outcome outcome = Outcome::kPassed;
};

struct Subtests {
  std::mutex mutex;
  uint32_t next_id = 0;
  std::vector<OpenSubtest> open;
};

// Never destroyed: a static destructor may yet fail an assertion.
Subtests& All() {
  static auto& subtests = *new Subtests;
  return subtests;
}

bool IsOfThisThread(const OpenSubtest& subtest) {
  return subtest.thread == std::this_thread::get_id();
}

}  // namespace

uint32_t BeginSubtest(const std::string& name) {
  Subtests& all = All();
  std::unique_lock lock(all.mutex);
  const auto outer =
      std::find_if(all.open.rbegin(), all.open.rend(), IsOfThisThread);
  const SubtestStarted started = {
      all.next_id++,
      Abridge(outer == all.open.rend() ? name
                                       : absl::StrCat(outer->name, " / ", name),
              kMaxMessageBytes)};
  all.open.push_back(
      {started.id, std::this_thread::get_id(), started.name, Outcome::kPassed});
  lock.unlock();
  TellHost(started);
  return started.id;
}

void EndSubtest(uint32_t id, bool by_exception) {
  Subtests& all = All();
  std::unique_lock lock(all.mutex);
  const auto subtest =
      std::find_if(all.open.begin(), all.open.end(),
                   [id](const OpenSubtest& open) { return open.id == id; });
  const SubtestEnded ended = {
      id, by_exception ? Outcome::kFailed : subtest->outcome};
  all.open.erase(subtest);
  lock.unlock();
  TellHost(ended);
}

void NoteInSubtests(Outcome outcome) {
  Subtests& all = All();
  const std::lock_guard lock(all.mutex);
  const bool has_own =
      std::any_of(all.open.begin(), all.open.end(), IsOfThisThread);
  for (OpenSubtest& subtest : all.open) {
    if (!has_own || IsOfThisThread(subtest))
      subtest.outcome = std::max(subtest.outcome, outcome);
  }
}

}  // namespace gtest_parallel::internal
