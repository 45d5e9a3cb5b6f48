#include "gtest_parallel/programs/arguments.h"

#include <vector>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;

absl::StatusOr<WrapperArguments> Sorted(std::vector<const char*> words,
                                        bool under_bazel) {
  words.insert(words.begin(), "gtest_parallel_run");
  return SortArguments(static_cast<int>(words.size()), words.data(),
                       under_bazel);
}

TEST(Arguments, AreFlagsOnEitherSideOfTheBinaries) {
  const WrapperArguments sorted =
      Sorted({"-j", "3", "a", "--gtest_shuffle", "b", "--", "-j",
              "--gtest_filter=A.*", "--gtest_new"},
             false)
          .value();
  EXPECT_THAT(sorted.flags, ElementsAre("--parallel_jobs=3", "--gtest_shuffle",
                                        "--gtest_filter=A.*"));
  EXPECT_THAT(sorted.binaries, ElementsAre("a", "b"));
  EXPECT_THAT(sorted.for_binaries, ElementsAre("-j", "--gtest_new"));
}

TEST(Arguments, AfterTheBinaryAreItsOwnUnderBazel) {
  const WrapperArguments sorted =
      Sorted({"-j2", "a", "data", "-j9", "--parallel_reruns=1",
              "--gtest_repeat=2"},
             true)
          .value();
  EXPECT_THAT(sorted.flags,
              ElementsAre("--parallel_jobs=2", "--parallel_reruns=1",
                          "--gtest_repeat=2"));
  EXPECT_THAT(sorted.for_binaries, ElementsAre("data", "-j9"));
  EXPECT_THAT(sorted.unwrapped,
              ElementsAre("a", "data", "-j9", "--gtest_repeat=2"));
}

}  // namespace

}  // namespace gtest_parallel::internal
