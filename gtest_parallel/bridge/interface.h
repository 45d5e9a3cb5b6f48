// Where the library's two halves meet. The bridge, which is this folder, is
// compiled against the user's GoogleTest and needs nothing else. The engine,
// which is all the rest, knows Abseil, RE2 and JSON, and can come prebuilt. So
// only standard types cross here, and the engine names no symbol of the bridge.

#ifndef GTEST_PARALLEL_BRIDGE_INTERFACE_H_
#define GTEST_PARALLEL_BRIDGE_INTERFACE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "gtest_parallel/bridge/terms.h"

namespace gtest_parallel::internal {

// A failure or a skip.
struct Assertion {
  bool is_skip = false;
  std::string file;  // Empty if unknown.
  int line = -1;
  std::string message;
};

// GoogleTest's start-up and its flags.
class Startup {
 public:
  // 12 for GoogleTest 1.12. A version that changed nothing that we depend on
  // counts as the one before.
  virtual int MinorVersion() const = 0;
  virtual bool HasAbseilFlags() const = 0;
  // For "--name=value". False unless Abseil parses the flags.
  virtual bool IsUnknownToAbseil(const std::string& flag) const = 0;
  // Calls InitGoogleMock, and returns what it leaves of `arguments`, which
  // start with argv[0]. The pointers stay good.
  virtual std::vector<char*> Init(
      const std::vector<std::string>& arguments) = 0;
  // The streaming target that a variable or code has set. It is cleared, so
  // that Init opens no connection.
  virtual std::string TakeStreamTarget() = 0;
  virtual void SetFilter(const std::string& filter) = 0;
  // Lifts the filter, for disabled tests too.
  virtual void SelectEverything() = 0;
  // As they now stand, wherever they were set. The output's path and the seed
  // are as they were written. The shard and the stream are left blank.
  virtual GoogleTestFlags Flags() const = 0;
  // Whether GoogleTest started this process to run one threadsafe death test.
  virtual bool IsDeathTestChild() const = 0;
  virtual std::string OriginalFolder() const = 0;
  // Removes GoogleTest's own printer and report writer.
  virtual void Silence() = 0;
  // Has GoogleTest apply its filter and sharding, by way of a listing on
  // stdout. False if it objects to a run of what it selected: newer versions
  // can be told to, where that is nothing.
  virtual bool Select() = 0;
  virtual int RunAsStock() = 0;
};

// The tests that this process has registered, selected or not.
class Inventory {
 public:
  struct Entry {
    const char* name;
    const char* parameter;  // Its type or value, if it has one.
    const char* file;
    int line;
    Selection selection;
  };
  using Visitor = std::function<void(const Entry&)>;

  // Gives them ids, in listing order.
  virtual void Take() = 0;
  // Each suite, followed by its tests. A suite has only a name and a parameter.
  virtual void Visit(const Visitor& suite, const Visitor& test) const = 0;
  // Gives them other ids. The lists hold the present id for each new one.
  virtual void Renumber(const std::vector<SuiteId>& suites,
                        const std::vector<TestId>& tests) = 0;
};

// The engine's ear. An assertion may come from any thread.
class Observer {
 public:
  virtual void OnPhase(Phase phase, SuiteId suite) = 0;
  virtual void OnEnvironmentsSetUp(Outcome outcome) = 0;
  virtual void OnTestStart(TestId test) = 0;
  virtual void OnAssertion(const Assertion& assertion) = 0;
  virtual void OnProperty(Owner owner, uint32_t id, const char* key,
                          const char* value) = 0;
  virtual void OnTestEnd(TestId test, Outcome outcome) = 0;
  // An Environment or a suite has switched GoogleTest's fail_fast on.
  virtual void OnFailFast() = 0;
};

class Listener {
 public:
  // Call it before users can add listeners. Ours then hears of a test's start
  // first and of its end last, after theirs have added their failures.
  virtual void Install(Observer& observer) = 0;
  // Those so far, as from a static initialiser.
  virtual std::vector<Assertion> AssertionsOutsideSuites() const = 0;
  // Adds one, as a failed assertion would.
  virtual void Fail(const std::string& message) = 0;
};

// Where a worker's tests come from.
class Leases {
 public:
  // Asks for a lease, and waits. Nothing if there is no more.
  virtual std::optional<Lease> NextLease() = 0;
  // Claims the next test of the lease. False if the rest was taken back.
  virtual bool Claim() = 0;
};

// A run's results, as UnitTest is to show them.
struct Results {
  bool passed = false;
  std::vector<bool> ran;  // By TestId.
  std::vector<std::tuple<Owner, uint32_t, Assertion>> assertions;
};

// A build has one of two: runner_private_api.cc, or runner_public_api.cc for a
// GoogleTest whose private members have changed.
class Runner {
 public:
  using FilterMaker = std::function<std::string(const Lease&)>;

  // Then it runs one lease, through a filter.
  virtual bool IsBatch() const = 0;
  // In a template: does once what each of its forks would do again in Run. It
  // may print a listing.
  virtual void PrepareForks() {}
  // Sets the Environments up, runs what is leased, and tears them down. Once a
  // process.
  virtual void Run(Leases& leases, const FilterMaker& filter_for, int seed,
                   bool shuffled) = 0;
  // In the coordinator, for main to read. False if it can show only whether the
  // run passed.
  virtual bool Show(const Results& results) = 0;
};

struct Bridge {
  Startup& startup;
  Inventory& inventory;
  Listener& listener;
  Runner& runner;
};

struct Hooks {
  // These get the worker's id and UUID.
  using Hook = std::function<void(const std::string&, const std::string&,
                                  WorkerInputs&)>;
  std::vector<Hook> provision;  // They add inputs.
  std::vector<Hook> down;
  std::vector<std::function<void()>> warm_up;
};

// What stands behind the public header.
class Engine {
 public:
  // With `takes_j`, no code of the user's reads argv, so -j N can be ours.
  virtual void Init(int* argc, char** argv, bool takes_j) = 0;
  virtual int RunAllTests() = 0;
  virtual bool IsWorker() const = 0;
  virtual Hooks& hooks() = 0;
  virtual WorkerInputs Inputs() const = 0;
  virtual void AddRule(const char* text, const char* file, int line) = 0;
  // Returns the id to end it with.
  virtual uint32_t BeginSubtest(const std::string& name) = 0;
  virtual void EndSubtest(uint32_t id, bool by_exception) = 0;
};

// The one symbol by which the bridge reaches the engine.
[[gnu::visibility("default")]] Engine& NewEngine(const Bridge& bridge);

// The bridge defines these. They can be used from static initialisers and
// destructors, so nothing behind them is ever destroyed.
const Bridge& OwnBridge();
Engine& OwnEngine();

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_BRIDGE_INTERFACE_H_
