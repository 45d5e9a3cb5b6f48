"""One folder of the product: a library, and a unit test if it has tests."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

ABSEIL = [
    "@com_google_absl//absl/status",
    "@com_google_absl//absl/status:statusor",
    "@com_google_absl//absl/strings",
    "@com_google_absl//absl/strings:str_format",
    "@com_google_absl//absl/time",
]

GTEST = ["@com_google_googletest//:gtest"]
JSON = ["@nlohmann_json//:json"]
RE2 = ["@com_googlesource_code_re2//:re2"]

_TEST_FILES = ["*_test.cc", "*_testing.cc", "*_testing.h"]

def layer(name, used_by, deps = [], exclude = [], srcs = [], linkopts = [], test_deps = []):
    """Defines `name` from the package's C++ files, and `name_test` from its tests.

    Args:
      name: the folder's name.
      used_by: the only packages that may depend on it.
      deps: what it needs besides Abseil's basics.
      exclude: files that are not always part of it.
      srcs: further sources.
      linkopts: as for cc_library.
      test_deps: what only its tests need.
    """
    cc_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude = _TEST_FILES + exclude) + srcs,
        hdrs = native.glob(["*.h"], exclude = _TEST_FILES + exclude),
        linkopts = linkopts,
        # Each worker would pay again for loading shared objects.
        linkstatic = True,
        visibility = [package + ":__pkg__" for package in used_by],
        deps = ABSEIL + deps,
    )
    if native.glob(["*_test.cc"], allow_empty = True):
        cc_test(
            name = name + "_test",
            srcs = native.glob(_TEST_FILES, allow_empty = True),
            deps = [name, "@com_google_googletest//:gtest_main"] + ABSEIL + deps + test_deps,
        )
