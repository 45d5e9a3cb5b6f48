// Runs a GoogleTest binary's tests in worker subprocesses of itself.
//
// Most binaries need nothing from this header: they link gtest_parallel_main in
// place of gtest_main. With a main of your own:
//
//   int main(int argc, char** argv) {
//     gtest_parallel::Init(&argc, argv);
//     return gtest_parallel::RunAllTests();
//   }
//
// Every worker runs main from its start, with the same arguments, so code
// before and after RunAllTests() runs in the coordinator and in each worker.

#ifndef GTEST_PARALLEL_GTEST_PARALLEL_H_
#define GTEST_PARALLEL_GTEST_PARALLEL_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "gtest/gtest.h"

namespace gtest_parallel {

// In place of testing::InitGoogleTest or InitGoogleMock. Takes their flags and
// ours out of argv. A bad flag ends the program with status 2.
void Init(int* argc, char** argv);

// In place of RUN_ALL_TESTS(). Call it once, and return its result from main:
// 0 passed, 1 failed, 2 bad input, 3 broken. In a worker it returns 0 whatever
// became of the tests. An interrupted run does not return.
[[nodiscard]] int RunAllTests();

// Whether a coordinator started this process. False in the coordinator, also
// when it runs the tests itself. It may be called before main.
bool IsWorker();

using WorkerInputs = std::map<std::string, std::string>;

// One process of a worker, as its hooks see it.
struct WorkerInfo {
  std::string id;       // "gw3". A replacement has the same.
  std::string uuid;     // New for each process: name resources after it.
  WorkerInputs inputs;  // What the provision hooks have returned.
};

// Hooks are registered before RunAllTests(). Each function returns true, so
// that it can initialise a variable:
//
//   const bool kProvisions = gtest_parallel::OnWorkerProvision(
//       [](const gtest_parallel::WorkerInfo& worker) {
//         return gtest_parallel::WorkerInputs{{"db", CreateDb(worker.uuid)}};
//       });
//
// These two hooks run in processes of their own, so they share no memory with
// tests or with each other. A hook fails by a GoogleTest assertion, an
// exception or a crash, and that breaks the run.

// Runs before each worker process. Processes that the hook starts live until
// that worker's down hooks have run.
bool OnWorkerProvision(std::function<WorkerInputs(const WorkerInfo&)> hook);

// Runs once for each provisioned worker process, however that ended.
bool OnWorkerDown(std::function<void(const WorkerInfo&)> hook);

// In a test: what a provision hook returned for this process under `key`. An
// unknown key is a failure, and gives "".
std::string WorkerInput(const std::string& key);

// Runs before the Environments of each worker process. Under
// --parallel_launch=fork it runs once, and every worker inherits its work; it
// must then leave no thread running.
bool OnWarmUp(std::function<void()> hook);

// What the macros need. Not for direct use.
namespace internal {

bool AddAnnotation(const char* text, const char* file, int line);

class SubtestScope {
 public:
  SubtestScope(const char* file, int line, const testing::Message& name);
  SubtestScope(const SubtestScope&) = delete;
  SubtestScope& operator=(const SubtestScope&) = delete;
  ~SubtestScope();

 private:
  testing::ScopedTrace trace_;
  uint32_t id_;
  int exceptions_in_flight_;
};

}  // namespace internal
}  // namespace gtest_parallel

// Makes the rest of the enclosing scope a subtest. It is a SCOPED_TRACE that is
// also counted when it passes, and named if the test crashes in it. `name` is
// anything that can be streamed.
//
//   for (const Case& each : cases) {
//     GTEST_PARALLEL_SUBTEST(each.name);
//     EXPECT_EQ(Parse(each.text), each.value);
//   }
#define GTEST_PARALLEL_SUBTEST(name)                                           \
  const ::gtest_parallel::internal::SubtestScope GTEST_PARALLEL_INTERNAL_NAME( \
      __COUNTER__)(__FILE__, __LINE__, ::testing::Message() << (name))

// A rule for this binary's tests, written at namespace scope:
//
//   GTEST_PARALLEL_RULE("Db.* timeout=10s lock=db");
#define GTEST_PARALLEL_RULE(text)                                  \
  [[maybe_unused]] static const bool GTEST_PARALLEL_INTERNAL_NAME( \
      __COUNTER__) =                                               \
      ::gtest_parallel::internal::AddAnnotation(text, __FILE__, __LINE__)

#define GTEST_PARALLEL_INTERNAL_NAME(number) \
  GTEST_PARALLEL_INTERNAL_PASTE(number)
#define GTEST_PARALLEL_INTERNAL_PASTE(number) gtest_parallel_unique_##number

#endif  // GTEST_PARALLEL_GTEST_PARALLEL_H_
