#include "gtest_parallel/report/first_failure.h"

#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

std::string Found(const std::string& output) {
  const std::optional<Part> part =
      FirstFailureIn("noise\n" + output + "\nmore noise\n");
  return part ? Location(*part) + "|" + part->message : "nothing";
}

TEST(FirstFailureIn, KnowsTheFormsOfFrameworks) {
  EXPECT_EQ(
      Found(
          "/a b/t.cc:7: FAILED:\r\n  CHECK( a )\r\nwith expansion:\r\n  0\r\n"),
      "/a b/t.cc:7|CHECK( a )\nwith expansion:\n  0");
  EXPECT_EQ(Found("\x1b[0;37mt.cc:7: \x1b[0m\x1b[0;31mERROR: \x1b[0mCHECK( a ) "
                  "is NOT correct!\n  values: 0"),
            "t.cc:7|CHECK( a ) is NOT correct!\n  values: 0");
  EXPECT_EQ(
      Found("t.cc(7): fatal error: in \"x\": critical check a has failed"),
      "t.cc:7|in \"x\": critical check a has failed");
  EXPECT_EQ(Found("t.cc:7: Failure\nValue of: a\n[  FAILED  ] A.b"),
            "t.cc:7|Value of: a");
  EXPECT_EQ(Found("t.c:3:a:PASS\nt.c:7:b:FAIL: Expected 1"),
            "t.c:7|b:FAIL: Expected 1");
}

TEST(FirstFailureIn, KnowsTheFormsOfOtherPrograms) {
  EXPECT_EQ(Found("t: ../t.cc:7: int a::f(): Assertion `x' failed."),
            "../t.cc:7|Assertion `x' failed.");
  EXPECT_EQ(Found("Assertion failed: (x), function f, file t.c, line 7."),
            "t.c:7|Assertion failed: (x), function f");
  EXPECT_EQ(Found("F0102 03:04:05.678 9 t.cc:7] Check failed: x"),
            "t.cc:7|Check failed: x");
  EXPECT_EQ(Found("t.cc:3:1: warning: no\nt.cc:7:2: error: no x"),
            "t.cc:7|no x");
  EXPECT_EQ(Found("CMake Error at t.cmake:7 (message):\n  no x\n"),
            "t.cmake:7|no x");
  EXPECT_EQ(Found("  File \"a.py\", line 1, in a\n    f()\n  File \"t.py\", "
                  "line 7, in f\n    x\nNameError: x"),
            "t.py:7|NameError: x");
  EXPECT_EQ(Found("FAIL (src/t.c:7): x"), "src/t.c:7|FAIL (src/t.c:7): x");
  EXPECT_EQ(Found("src/t.cpp:7 check x failed"),
            "src/t.cpp:7|src/t.cpp:7 check x failed");
}

TEST(FirstFailureIn, TakesTheFirstAndPrefersAKnownForm) {
  EXPECT_EQ(Found("a.cc:1] no error\nb.cc:2: ERROR: x\nc.cc:3: FAILED:\n  y\n"),
            "b.cc:2|x");
}

TEST(FirstFailureIn, TakesNothingElseForAFailure) {
  for (const char* text :
       {"t.cc:7: PASSED:\n  CHECK( a )", "t.cc:7: WARNING: WARN( a )",
        "example.com:80 failed", "error: at 12:30", "failover.cc:7 is fine"})
    EXPECT_EQ(Found(text), "nothing") << text;
}

}  // namespace

}  // namespace gtest_parallel::internal
