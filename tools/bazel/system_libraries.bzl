"""The system's libraries, under the repository names that Bazel users know."""

_LIBRARY = """
cc_library(
    name = {name},
    hdrs = glob([folder + "/**" for folder in {includes}], allow_empty = True),
    defines = {defines},
    includes = {includes},
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _flags(context, option, module):
    if not context.which("pkg-config"):
        fail("pkg-config is needed to find %s. Install it." % module)
    result = context.execute(["pkg-config", option, module])
    if result.return_code != 0:
        fail("Install %s, or define @%s before gtest_parallel_system_libraries().\n%s" %
             (module, context.name, result.stderr))
    return [flag for flag in result.stdout.strip().split(" ") if flag]

def _values(flags, prefix):
    return [flag[len(prefix):] for flag in flags if flag.startswith(prefix)]

def _library(context, package, name, module):
    compile_flags = _flags(context, "--cflags", module)
    link_flags = _flags(context, "--libs", module)

    # Bazel accepts only headers of the compiler's own folders, which pkg-config
    # leaves out, and of a repository.
    includes = []
    for folder in _values(compile_flags, "-I"):
        includes.append("%s_include_%d" % (name, len(includes)))
        context.symlink(folder, "./%s/%s" % (package, includes[-1]))

    return _LIBRARY.format(
        name = repr(name),
        defines = _values(compile_flags, "-D"),
        includes = includes,
        linkopts = link_flags + ["-Wl,-rpath," + folder for folder in _values(link_flags, "-L")],
    )

def _pkg_config_repository_impl(context):
    packages = {}
    for target, module in context.attr.modules.items():
        package, name = target.split(":")
        packages.setdefault(package, []).append(_library(context, package, name, module))
    for package, libraries in packages.items():
        context.file("./%s/BUILD.bazel" % package, "".join(libraries))

_pkg_config_repository = repository_rule(
    implementation = _pkg_config_repository_impl,
    attrs = {"modules": attr.string_dict(doc = "The pkg-config module of each package:target.")},
    environ = ["PKG_CONFIG_PATH"],
    local = True,
)

_REPOSITORIES = {
    "com_google_absl": {
        "absl/debugging:stacktrace": "absl_stacktrace",
        "absl/debugging:symbolize": "absl_symbolize",
        "absl/status:status": "absl_status",
        "absl/status:statusor": "absl_statusor",
        "absl/strings:str_format": "absl_str_format",
        "absl/strings:strings": "absl_strings",
        "absl/time:time": "absl_time",
    },
    # GoogleTest's own Bazel targets include GoogleMock.
    "com_google_googletest": {":gtest": "gmock", ":gtest_main": "gmock_main"},
    "com_googlesource_code_re2": {":re2": "re2"},
    "nlohmann_json": {":json": "nlohmann_json"},
}

def gtest_parallel_system_libraries():
    """Defines, through pkg-config, each dependency that the workspace lacks so far."""
    for name, modules in _REPOSITORIES.items():
        if not native.existing_rule(name):
            _pkg_config_repository(name = name, modules = modules)
