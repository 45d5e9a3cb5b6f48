#include <deque>
#include <string>
#include <type_traits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "gtest_parallel/bridge/shared.h"

namespace gtest_parallel::internal {
namespace {

// GoogleTest does not state its version, so we go by what came with each.
#if defined(GTEST_INTERNAL_HAS_PREMATURE_EXIT_FILE)
constexpr int kMinorVersion = 18;
#elif defined(GTEST_INTERNAL_HAS_COMPARE_LIB)
constexpr int kMinorVersion = 16;
#elif defined(GTEST_HAS_NOTIFICATION_)
constexpr int kMinorVersion =
    std::is_constructible_v<testing::TestSuite, std::string, const char*,
                            std::nullptr_t, std::nullptr_t>
        ? 15
        : 14;
#else
constexpr int kMinorVersion = 12;
#endif

class GoogleTestStartup final : public Startup {
 public:
  int MinorVersion() const override { return kMinorVersion; }

// Before 1.14 GoogleTest defines the second macro alone, maybe as 0.
#if defined(GTEST_HAS_ABSL_FLAGS) || \
    (GTEST_HAS_ABSL + 0 && !defined(GTEST_NO_ABSL_FLAGS))
  bool HasAbseilFlags() const override { return true; }
  bool IsUnknownToAbseil(const std::string& flag) const override {
    const size_t start = flag.find_first_not_of('-');
    return absl::FindCommandLineFlag(
               flag.substr(start, flag.find('=') - start)) == nullptr;
  }
#else
  bool HasAbseilFlags() const override { return false; }
  bool IsUnknownToAbseil(const std::string& /*flag*/) const override {
    return false;
  }
#endif

  std::vector<char*> Init(const std::vector<std::string>& arguments) override {
    std::vector<char*> argv;
    argv.reserve(arguments.size() + 1);
    for (const std::string& argument : arguments)
      argv.push_back(kept_.emplace_back(argument).data());
    argv.push_back(nullptr);
    int argc = static_cast<int>(arguments.size());
    testing::InitGoogleMock(&argc, argv.data());
    argv.resize(static_cast<size_t>(argc));
    return argv;
  }

  std::string TakeStreamTarget() override {
    std::string target = GTEST_FLAG_GET(stream_result_to);
    GTEST_FLAG_SET(stream_result_to, "");
    return target;
  }

  void SetFilter(const std::string& filter) override {
    GTEST_FLAG_SET(filter, filter);
  }

  void SelectEverything() override {
    SetFilter("*");
    GTEST_FLAG_SET(also_run_disabled_tests, true);
  }

  GoogleTestFlags Flags() const override {
    GoogleTestFlags flags;
    flags.filter = GTEST_FLAG_GET(filter);
    flags.also_run_disabled = GTEST_FLAG_GET(also_run_disabled_tests);
    flags.list_tests = GTEST_FLAG_GET(list_tests);
    flags.repeat = GTEST_FLAG_GET(repeat);
    flags.recreate_environments =
        GTEST_FLAG_GET(recreate_environments_when_repeating);
    flags.shuffle = GTEST_FLAG_GET(shuffle);
    flags.seed = GTEST_FLAG_GET(random_seed);
    flags.fail_fast = GTEST_FLAG_GET(fail_fast);
    flags.break_on_failure = GTEST_FLAG_GET(break_on_failure);
    flags.brief = GTEST_FLAG_GET(brief);
    flags.print_time = GTEST_FLAG_GET(print_time);
    flags.color = GTEST_FLAG_GET(color);
    flags.output_path = GTEST_FLAG_GET(output);
    return flags;
  }

  bool IsDeathTestChild() const override {
    return !GTEST_FLAG_GET(internal_run_death_test).empty();
  }

  std::string OriginalFolder() const override {
    return testing::UnitTest::GetInstance()->original_working_dir();
  }

  void Silence() override {
    testing::TestEventListeners& listeners =
        testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    delete listeners.Release(listeners.default_xml_generator());
  }

  bool Select() override {
    Silence();
    const std::string output = GTEST_FLAG_GET(output);
    const int repeat = GTEST_FLAG_GET(repeat);
    GTEST_FLAG_SET(output, "");
    GTEST_FLAG_SET(repeat, 1);
    GTEST_FLAG_SET(list_tests, true);
    bool agrees = RUN_ALL_TESTS() == 0;
    GTEST_FLAG_SET(list_tests, false);
    if (agrees && testing::UnitTest::GetInstance()->test_to_run_count() == 0)
      agrees = RUN_ALL_TESTS() == 0;
    GTEST_FLAG_SET(output, output);
    GTEST_FLAG_SET(repeat, repeat);
    return agrees;
  }

  int RunAsStock() override { return RUN_ALL_TESTS(); }

 private:
  std::deque<std::string> kept_;
};

}  // namespace

Startup& OwnStartup() {
  static auto& startup = *new GoogleTestStartup;
  return startup;
}

}  // namespace gtest_parallel::internal
