#include "gtest_parallel/bridge/flags.h"

#include <deque>
#include <utility>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "gtest_parallel/model/order.h"

namespace gtest_parallel::internal {

std::vector<char*> InitGoogleTest(const std::vector<std::string>& arguments) {
  static auto& kept = *new std::deque<std::string>;
  std::vector<char*> argv;
  argv.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments)
    argv.push_back(kept.emplace_back(argument).data());
  argv.push_back(nullptr);
  int argc = static_cast<int>(arguments.size());
  testing::InitGoogleMock(&argc, argv.data());
  argv.resize(static_cast<size_t>(argc));
  return argv;
}

// Before 1.14 GoogleTest defines the second macro alone, maybe as 0.
#if defined(GTEST_HAS_ABSL_FLAGS) || \
    (GTEST_HAS_ABSL + 0 && !defined(GTEST_NO_ABSL_FLAGS))
bool HasAbseilFlags() { return true; }

bool IsUnknownToAbseil(const std::string& flag) {
  const size_t start = flag.find_first_not_of('-');
  return absl::FindCommandLineFlag(
             flag.substr(start, flag.find('=') - start)) == nullptr;
}
#else
bool HasAbseilFlags() { return false; }

bool IsUnknownToAbseil(const std::string& /*flag*/) { return false; }
#endif

std::string TakeStreamTarget() {
  std::string target = GTEST_FLAG_GET(stream_result_to);
  GTEST_FLAG_SET(stream_result_to, "");
  return target;
}

void SetFilter(const std::string& filter) { GTEST_FLAG_SET(filter, filter); }

void SelectEverything() {
  SetFilter("*");
  GTEST_FLAG_SET(also_run_disabled_tests, true);
}

GoogleTestFlags ReadGoogleTestFlags() {
  GoogleTestFlags flags;
  flags.filter = GTEST_FLAG_GET(filter);
  flags.also_run_disabled = GTEST_FLAG_GET(also_run_disabled_tests);
  flags.list_tests = GTEST_FLAG_GET(list_tests);
  flags.repeat = GTEST_FLAG_GET(repeat);
  flags.recreate_environments =
      GTEST_FLAG_GET(recreate_environments_when_repeating);
  flags.shuffle = GTEST_FLAG_GET(shuffle);
  if (const int seed = GTEST_FLAG_GET(random_seed); seed != 0)
    flags.seed = NormalisedSeed(static_cast<uint32_t>(seed));
  flags.fail_fast = GTEST_FLAG_GET(fail_fast);
  flags.break_on_failure = GTEST_FLAG_GET(break_on_failure);
  flags.brief = GTEST_FLAG_GET(brief);
  flags.print_time = GTEST_FLAG_GET(print_time);
  flags.color = GTEST_FLAG_GET(color);
  const std::pair<std::string, std::string> output =
      absl::StrSplit(GTEST_FLAG_GET(output), absl::MaxSplits(':', 1));
  // GoogleTest has warned of any other format.
  if (output.first == "xml" || output.first == "json")
    std::tie(flags.output_format, flags.output_path) = output;
  return flags;
}

bool IsDeathTestChild() {
  return !GTEST_FLAG_GET(internal_run_death_test).empty();
}

std::string OriginalFolder() {
  return testing::UnitTest::GetInstance()->original_working_dir();
}

void SilenceGoogleTest() {
  testing::TestEventListeners& listeners =
      testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  delete listeners.Release(listeners.default_xml_generator());
}

void LeaveRunToCoordinator(int seed, bool shuffled, bool fail_fast) {
  SilenceGoogleTest();
  GTEST_FLAG_SET(repeat, 1);
  GTEST_FLAG_SET(fail_fast, fail_fast);
  GTEST_FLAG_SET(list_tests, false);
  GTEST_FLAG_SET(shuffle, shuffled);
  GTEST_FLAG_SET(random_seed, seed);
}

int RunAsStock() { return RUN_ALL_TESTS(); }

}  // namespace gtest_parallel::internal
