#include "gmock/gmock.h"
#include "gtest/gtest-spi.h"
#include "gtest/gtest.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The message of the one failure that `fail` causes, as this GoogleTest words
// it.
template <typename Function>
std::string MessageOf(Function fail) {
  testing::TestPartResultArray results;
  {
    const testing::ScopedFakeTestPartResultReporter reporter(&results);
    fail();
  }
  return results.GetTestPartResult(0).message();
}

TEST(TraceOf, ListsScopesOutermostFirst) {
  EXPECT_THAT(TraceOf(MessageOf([] {
                SCOPED_TRACE("outer: 1");
                SCOPED_TRACE("two\nlines");
                const testing::ScopedTrace nowhere(nullptr, -1, "inner");
                ADD_FAILURE();
              })),
              ElementsAre("outer: 1", "two\nlines", "inner"));
}

TEST(TraceOf, IsEmptyOutsideAnyScope) {
  EXPECT_THAT(TraceOf(MessageOf([] { ADD_FAILURE() << "a.cc:1: no trace"; })),
              IsEmpty());
}

TEST(TraceOf, EndsWhereAStackBegins) {
  EXPECT_THAT(
      TraceOf(
          "Failed\nGoogle Test trace:\na.cc:1: x\nStack trace:\n  b.cc:2: y\n"),
      ElementsAre("x"));
}

}  // namespace

}  // namespace gtest_parallel::internal
