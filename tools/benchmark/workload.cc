// A suite whose shape comes from variables, so that one small source stands for
// every workload. As in a compiled suite, each process registers all the tests
// before main.
//
//   BENCHMARK_TESTS        groups of "NAME SUITES TESTS_A_SUITE ACTION AMOUNT"
//   BENCHMARK_START        CPU seconds before main
//   BENCHMARK_ENVIRONMENT  CPU seconds of the Environment's set-up
//   BENCHMARK_SUITE_SETUP  CPU seconds of each suite's set-up
//   BENCHMARK_TALLY        a file of zeros, with a byte for each test
//
// ACTION is "burn" (AMOUNT seconds of CPU), "lognormal" (the same on average),
// "sleep" (seconds), "print" (bytes, by lines) or "putchar" (bytes, singly).
// Groups of one NAME make the same suites.
// The tally is a record that no runner has a hand in. Its bytes count each
// test's runs, and each start-up adds a byte to the file TALLY.starts.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "gtest/gtest.h"

namespace gtest_parallel::internal {
namespace {

using Action = void (*)(double amount);
using Counter = std::atomic<uint8_t>;

struct Group {
  std::string name;
  size_t suites = 0;
  size_t tests_a_suite = 0;
  std::string action;
  double amount = 0;
};

[[noreturn]] void Refuse(const std::string& problem) {
  std::fprintf(stderr, "benchmark workload: %s\n", problem.c_str());
  std::_Exit(2);
}

const char* Variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr) Refuse(std::string(name) + " is not set");
  return value;
}

double ThreadSeconds() {
  timespec now = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) +
         static_cast<double>(now.tv_nsec) / 1e9;
}

// By the thread's own clock, so that a test which waits for a core takes
// longer, as real work does.
void Burn(double seconds) {
  if (seconds == 0) return;
  const double end = ThreadSeconds() + seconds;
  while (ThreadSeconds() < end) {
  }
}

void Sleep(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

void Print(double bytes) {
  const std::string line = std::string(99, 'x') + '\n';
  for (size_t lines = static_cast<size_t>(bytes) / line.size(); lines > 0;
       --lines) {
    std::fputs(line.c_str(), stdout);
  }
}

void PrintSingly(double bytes) {
  for (auto left = static_cast<size_t>(bytes); left > 0; --left)
    std::putchar(left % 100 == 1 ? '\n' : 'x');
}

Action FindAction(const std::string& name) {
  if (name == "burn" || name == "lognormal") return Burn;
  if (name == "sleep") return Sleep;
  if (name == "print") return Print;
  if (name == "putchar") return PrintSingly;
  Refuse("unknown action " + name);
}

// The same in every process.
std::vector<double> LogNormal(size_t count, double mean) {
  constexpr double kSigma = 1.5;
  std::mt19937_64 random(count);
  std::lognormal_distribution<double> distribution(0, kSigma);
  std::vector<double> values(count);
  for (double& value : values) value = distribution(random);
  const double factor = mean * static_cast<double>(count) /
                        std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value *= factor;
  return values;
}

size_t tests_in_all = 0;

// Not before main: a start-up that has read a file which then changes is not
// forked again.
Counter* MapTally() {
  const int file = open(Variable("BENCHMARK_TALLY"), O_RDWR);
  if (file < 0 ||
      lseek(file, 0, SEEK_END) != static_cast<off_t>(tests_in_all)) {
    Refuse("BENCHMARK_TALLY must name a file of " +
           std::to_string(tests_in_all) + " bytes");
  }
  void* bytes =
      mmap(nullptr, tests_in_all, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (bytes == MAP_FAILED) Refuse("cannot map BENCHMARK_TALLY");
  close(file);
  return static_cast<Counter*>(bytes);
}

class BurningEnvironment : public testing::Environment {
 public:
  void SetUp() override {
    Burn(std::strtod(Variable("BENCHMARK_ENVIRONMENT"), nullptr));
  }
};

class WorkloadTest : public testing::Test {
 public:
  WorkloadTest(Action action, double amount, size_t place)
      : action_(action), amount_(amount), place_(place) {}

  static void SetUpTestSuite() {
    Burn(std::strtod(Variable("BENCHMARK_SUITE_SETUP"), nullptr));
  }

  void TestBody() override {
    action_(amount_);
    static Counter* const tally = MapTally();
    ++tally[place_];
  }

 private:
  Action action_;
  double amount_;
  size_t place_;  // In the tally.
};

std::vector<Group> ReadGroups() {
  std::vector<Group> groups;
  std::istringstream words(Variable("BENCHMARK_TESTS"));
  for (Group group; words >> group.name; groups.push_back(group)) {
    words >> group.suites >> group.tests_a_suite >> group.action >>
        group.amount;
    if (!words) Refuse("BENCHMARK_TESTS has a bad group, " + group.name);
  }
  return groups;
}

void CountStartUp() {
  const int file =
      open((std::string(Variable("BENCHMARK_TALLY")) + ".starts").c_str(),
           O_WRONLY | O_APPEND | O_CREAT, 0600);
  if (write(file, "+", 1) != 1) Refuse("cannot count the start-up");
  close(file);
}

void RegisterGroup(const Group& group) {
  const Action action = FindAction(group.action);
  const std::vector<double> amounts =
      group.action == "lognormal"
          ? LogNormal(group.suites * group.tests_a_suite, group.amount)
          : std::vector<double>();
  static std::map<std::string, size_t> tests_so_far;
  const size_t first = tests_so_far[group.name];
  tests_so_far[group.name] += group.tests_a_suite;
  size_t index = 0;
  for (size_t suite = 0; suite < group.suites; ++suite) {
    const std::string suite_name = group.name + std::to_string(suite);
    for (size_t test = 0; test < group.tests_a_suite; ++test, ++index) {
      const double amount = amounts.empty() ? group.amount : amounts[index];
      const size_t place = tests_in_all++;
      testing::RegisterTest(
          suite_name.c_str(), ("Test" + std::to_string(first + test)).c_str(),
          nullptr, nullptr, "workload.cc", static_cast<int>(first + test) + 1,
          [=] { return new WorkloadTest(action, amount, place); });
    }
  }
}

bool RegisterWorkload() {
  CountStartUp();
  Burn(std::strtod(Variable("BENCHMARK_START"), nullptr));
  for (const Group& group : ReadGroups()) RegisterGroup(group);
  testing::AddGlobalTestEnvironment(new BurningEnvironment);
  return true;
}

[[maybe_unused]] const bool kRegistered = RegisterWorkload();

}  // namespace
}  // namespace gtest_parallel::internal
