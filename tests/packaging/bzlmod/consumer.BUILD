load("@gtest_parallel//tools:defs.bzl", "gtest_parallel_test")
load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

cc_library(
    name = "suite",
    testonly = True,
    srcs = ["suite_test.cc"],
    deps = ["@googletest//:gtest"],
    alwayslink = True,
)

gtest_parallel_test(
    name = "macro_test",
    jobs = 3,
    deps = [":suite"],
)

gtest_parallel_test(
    name = "own_main_test",
    srcs = ["own_main_test.cc"],
    jobs = 2,
    own_main = True,
)

cc_test(
    name = "stock_test",
    deps = [
        ":suite",
        "@googletest//:gtest_main",
    ],
)
