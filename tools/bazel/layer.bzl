"""One folder of the product: a library, and a unit test if it has tests."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")
load(":layers.bzl", "LAYERS")

ABSEIL = [
    "@com_google_absl//absl/status",
    "@com_google_absl//absl/status:statusor",
    "@com_google_absl//absl/strings",
    "@com_google_absl//absl/strings:str_format",
    "@com_google_absl//absl/time",
]
GTEST = ["@com_google_googletest//:gtest"]

_OTHERS = {
    "json": ["@nlohmann_json//:json"],
    "re2": ["@com_googlesource_code_re2//:re2"],
    "symbols": [
        "@com_google_absl//absl/debugging:stacktrace",
        "@com_google_absl//absl/debugging:symbolize",
    ],
}

_TEST_FILES = ["*_test.cc", "*_testing.cc", "*_testing.h"]

def dependencies(folder):
    """The labels of what the folder may include."""
    labels = list(ABSEIL)
    for name in LAYERS[folder]:
        labels += _OTHERS.get(name, ["//gtest_parallel/" + name])
    return labels

def users(folder):
    """The packages that may depend on the folder."""
    return ["//tests/simulation:__pkg__", "//gtest_parallel/testing:__pkg__"] + [
        "//gtest_parallel/%s:__pkg__" % user
        for user, used in LAYERS.items()
        if folder in used
    ]

def as_one(name, sources):
    """Returns the srcs and deps that compile the sources as one file, which is far faster."""
    lines = ['#include "%s/%s"' % (native.package_name(), source) for source in sources]
    native.genrule(
        name = name + "_as_one",
        outs = [name + "_as_one.cc"],
        cmd = "printf '%%s\\n' '%s' >$@" % "' '".join(lines),
    )
    cc_library(name = name + "_sources", textual_hdrs = sources)
    return [name + "_as_one.cc"], [name + "_sources"]

def layer(sources = None, hdrs = [], linkopts = [], used_by = []):
    """Defines a library and a test, named after the package's folder, from its C++ files.

    Args:
      sources: if given, the only ones to compile. The folder then has no test.
      hdrs: further headers.
      linkopts: as for cc_library.
      used_by: further packages that may depend on it.
    """
    folder = native.package_name()[len("gtest_parallel/"):]
    name = folder.split("/")[-1]
    srcs, deps = as_one(name, sources or native.glob(["*.cc"], exclude = _TEST_FILES + ["*_main.cc"]))
    cc_library(
        name = name,
        srcs = srcs,
        hdrs = native.glob(["*.h"], exclude = _TEST_FILES) + hdrs,
        linkopts = linkopts,
        # Each worker would pay again for loading shared objects.
        linkstatic = True,
        visibility = users(folder) + [package + ":__pkg__" for package in used_by],
        deps = deps + dependencies(folder),
    )
    if not sources and native.glob(["*_test.cc"], allow_empty = True):
        unit_test(name + "_test", [name] + dependencies(folder))

def unit_test(name, deps):
    """Defines a test from the package's test files."""
    srcs, sources = as_one(name, native.glob(["*_test.cc", "*_testing.cc"], allow_empty = True))
    cc_test(
        name = name,
        srcs = srcs + native.glob(["*_testing.h"], allow_empty = True),
        deps = sources + deps + ["//gtest_parallel/testing", "@com_google_googletest//:gtest_main"],
    )
