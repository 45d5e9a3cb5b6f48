# Builds on the system's libraries, and downloads nothing. MODULE.bazel is the
# way to build on the registry's.
workspace(name = "gtest_parallel")

load("//tools/bazel:builtin_rules.bzl", "gtest_parallel_builtin_rules")
load("//tools/bazel:system_libraries.bzl", "gtest_parallel_system_libraries")

gtest_parallel_builtin_rules()

gtest_parallel_system_libraries()
