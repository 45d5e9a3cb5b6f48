"""Stands in for rules_cc, without which Bazel 9 has no rules for C++.

Like the real rules, these show a source only the headers of its own target and of what that
depends on, by their paths in their repositories, and link a library as an archive.
"""

_Library = provider(fields = ["headers", "compile_flags", "link_steps"])

_ATTRIBUTES = {
    "copts": attr.string_list(),
    "data": attr.label_list(allow_files = True),
    "deps": attr.label_list(providers = [_Library]),
    "linkopts": attr.string_list(),
    "linkstatic": attr.bool(),
    "srcs": attr.label_list(allow_files = [".cc", ".h"]),
}

def _run(context, program, arguments, inputs, output):
    context.actions.run(
        executable = program,
        arguments = [arguments],
        inputs = inputs,
        outputs = [output],
        use_default_shell_env = True,
        execution_requirements = {"supports-path-mapping": "1"},
    )

def _library(context, headers = [], compile_flags = [], archives = [], link_flags = []):
    """What is given, followed by what the target's dependencies give."""
    deps = [dep[_Library] for dep in getattr(context.attr, "deps", [])]
    return _Library(
        headers = depset(headers, transitive = [dep.headers for dep in deps]),
        compile_flags = depset(compile_flags, transitive = [dep.compile_flags for dep in deps]),
        link_steps = depset(
            [struct(archives = tuple(archives), flags = tuple(link_flags))],
            transitive = [dep.link_steps for dep in deps],
            order = "topological",
        ),
    )

def _include_flag(header):
    parts = [".", header.root.path, header.owner.workspace_root]
    return "-iquote" + "/".join([part for part in parts if part])

def _compile(context, flags = []):
    """Returns the objects, and the headers and flags that they were compiled with."""
    files = context.files.srcs + getattr(context.files, "hdrs", [])
    headers = [file for file in files if file.extension != "cc"]
    seen = _library(context, headers = headers + getattr(context.files, "textual_hdrs", []))
    objects = []
    for source in [file for file in files if file.extension == "cc"]:
        name = "_objs/%s/%s.o" % (context.label.name, source.short_path.removeprefix("../"))
        output = context.actions.declare_file(name)
        arguments = context.actions.args().add_all(["-std=c++17", "-c", source, "-o", output])
        arguments.add_all(seen.headers, map_each = _include_flag, uniquify = True)
        arguments.add_all(seen.compile_flags).add_all(flags + context.attr.copts)
        _run(context, "c++", arguments, depset([source], transitive = [seen.headers]), output)
        objects.append(output)
    return objects, seen

def _cc_library_impl(context):
    objects, seen = _compile(context)
    archive = context.actions.declare_file("lib%s.a" % context.label.name)
    arguments = context.actions.args().add_all(["rcsD", archive] + objects)
    _run(context, "ar", arguments, objects, archive)
    link_flags = [archive]
    if context.attr.alwayslink:
        link_flags = ["-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"]
    return [
        DefaultInfo(files = depset([archive])),
        _library(
            context,
            headers = seen.headers.to_list(),
            archives = [archive],
            link_flags = link_flags + context.attr.linkopts,
        ),
    ]

def _program_impl(context):
    shared = ["-shared", "-fPIC"] if getattr(context.attr, "linkshared", False) else []
    objects, seen = _compile(context, shared)
    program = context.actions.declare_file(context.label.name)
    steps = seen.link_steps.to_list()
    arguments = context.actions.args().add_all(["-o", program] + shared + objects)
    arguments.add_all([flag for step in steps for flag in step.flags] + context.attr.linkopts)
    archives = [file for step in steps for file in step.archives]
    _run(context, "c++", arguments, objects + archives, program)
    return [DefaultInfo(executable = program, runfiles = context.runfiles(context.files.data))]

def _system_library_impl(context):
    return [_library(context, compile_flags = context.attr.cflags, link_flags = context.attr.libs)]

cc_library = rule(
    implementation = _cc_library_impl,
    attrs = _ATTRIBUTES | {
        "alwayslink": attr.bool(),
        "hdrs": attr.label_list(allow_files = True),
        "textual_hdrs": attr.label_list(allow_files = True),
    },
)

cc_binary = rule(
    implementation = _program_impl,
    attrs = _ATTRIBUTES | {"linkshared": attr.bool()},
    executable = True,
)

cc_test = rule(implementation = _program_impl, attrs = _ATTRIBUTES, test = True)

system_library = rule(
    doc = "An installed library, with the flags that pkg-config gives. rules_cc has no such rule.",
    implementation = _system_library_impl,
    attrs = {"cflags": attr.string_list(), "libs": attr.string_list()},
)
