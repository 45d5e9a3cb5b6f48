"""Stand-ins for the repositories that Bazel 4 to 7 would download to build C++."""

def _forward(*rules):
    return "".join([
        "def {0}(**kwargs):\n    native.{0}(**kwargs)\n".format(rule)
        for rule in rules
    ])

def _files_repository_impl(context):
    for path, text in context.attr.files.items():
        context.file(path, text)

_files_repository = repository_rule(
    implementation = _files_repository_impl,
    attrs = {"files": attr.string_dict()},
)

_REPOSITORIES = {
    "bazel_skylib": {
        "BUILD": "",
        "bzl_library.bzl": "def bzl_library(name, **kwargs):\n    native.filegroup(name = name)\n",
    },
    "rules_cc": {
        "cc/BUILD": "",
        "cc/defs.bzl": _forward(
            "cc_binary",
            "cc_import",
            "cc_library",
            "cc_test",
            "cc_toolchain",
            "cc_toolchain_suite",
        ),
    },
    "rules_java": {
        "java/BUILD": "",
        "java/defs.bzl": _forward(
            "java_binary",
            "java_import",
            "java_library",
            "java_runtime",
            "java_toolchain",
        ),
    },
    "rules_python": {
        "python/BUILD": 'alias(name = "toolchain_type", actual = "@bazel_tools//tools/python:toolchain_type")',
        "python/defs.bzl": _forward("py_binary", "py_library", "py_test"),
    },
    # Every test depends on a merger of coverage files. This one merges nothing.
    "remote_coverage_tools": {
        "BUILD": "".join([
            'sh_binary(name = "%s", srcs = ["none.sh"], visibility = ["//visibility:public"])\n' % name
            for name in ["coverage_report_generator", "lcov_merger"]
        ]),
        "none.sh": "#!/bin/sh\n",
    },
}

def gtest_parallel_builtin_rules():
    """Lets a workspace build without a network, on the rules that are built into Bazel.

    For a report from `bazel coverage`, define @remote_coverage_tools before this call.
    """
    for name, files in _REPOSITORIES.items():
        if not native.existing_rule(name):
            _files_repository(name = name, files = files)
