"""A Bazel registry in a folder, with every module that Bazel 9 and our MODULE.bazel ask for.

`platforms` is the copy that Bazel's program carries. The others are stand-ins: C++ rules of our
own, the system's libraries, and modules with just enough in them to load.
"""

import ast
import json
import re
import shlex
import zipfile
from pathlib import Path

from consumer import call
from harness import ROOT

DATA = Path(__file__).parent / "bzlmod"

Files = dict[str, str]

PLATFORMS_MODULE = """
bazel_dep(name = "rules_license", version = "1.0.0")
use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")
"""


def dependencies(module_file: str) -> list[dict[str, str]]:
    """The arguments of each bazel_dep."""
    calls = re.findall(r"^bazel_dep\((.*?)\)", module_file, re.MULTILINE | re.DOTALL)
    return [dict(re.findall(r'(\w+) = "(.*?)"', arguments)) for arguments in calls]


def our_dependencies() -> list[dict[str, str]]:
    return dependencies((ROOT / "MODULE.bazel").read_text())


def _filegroup_as(package: str, rule: str) -> Files:
    macro = f"def {rule}(name, srcs = [], **kwargs):\n    native.filegroup(name=name, srcs=srcs)\n"
    return {f"{package}/BUILD": "", f"{package}/{rule}.bzl": macro}


def _platforms(bazel: zipfile.ZipFile) -> Files:
    names = [name for name in bazel.namelist() if name.startswith("platforms/")]
    files = {name.removeprefix("platforms/"): bazel.read(name).decode() for name in names}
    return {**files, "MODULE.bazel": PLATFORMS_MODULE}


def _system_library(targets: dict[str, str]) -> Files:
    """`targets` gives the pkg-config module of each package:target."""
    files = {"MODULE.bazel": 'bazel_dep(name = "rules_cc", version = "0.2.14")\n'}
    for target, module in targets.items():
        package, name = target.split(":")
        cflags = shlex.split(call("pkg-config", "--cflags", module))
        libs = shlex.split(call("pkg-config", "--libs", module))
        path = f"./{package}/BUILD"
        files.setdefault(path, 'load("@rules_cc//cc:defs.bzl", "system_library")\n')
        files[path] += f"system_library({name=}, {cflags=}, {libs=}, "
        files[path] += 'visibility=["//visibility:public"])\n'
    return files


def _system_libraries() -> dict[str, Files]:
    """The same targets as a WORKSPACE gets from system_libraries.bzl, by module."""
    starlark = (ROOT / "tools" / "bazel" / "system_libraries.bzl").read_text()
    (table,) = re.findall(r"^_REPOSITORIES = (\{.*?^\})", starlark, re.MULTILINE | re.DOTALL)
    modules = {each.get("repo_name", each["name"]): each["name"] for each in our_dependencies()}
    repositories = ast.literal_eval(table)
    return {modules[name]: _system_library(targets) for name, targets in repositories.items()}


def _write(folder: Path, files: Files) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def _add_module(registry: Path, name: str, version: str, files: Files) -> None:
    folder = registry / "modules" / name / version
    module = {"MODULE.bazel": f"module({name=}, {version=})\n" + files.get("MODULE.bazel", "")}
    source = {"type": "local_path", "path": str(folder / "source")}
    _write(folder, {**module, "source.json": json.dumps(source)})
    _write(folder / "source", {**files, **module})


def create_registry(folder: Path, bazel_program: Path) -> str:
    """Returns the registry's URL."""
    with zipfile.ZipFile(bazel_program) as bazel:
        wanted_by_bazel = dependencies(bazel.read("embedded_tools/MODULE.bazel").decode())
        contents = {
            "platforms": _platforms(bazel),
            "rules_cc": {"cc/BUILD": "", "cc/defs.bzl": (DATA / "cc_rules.bzl").read_text()},
            "rules_license": _filegroup_as("rules", "license"),
            "rules_shell": _filegroup_as("shell", "sh_binary"),
            **_system_libraries(),
        }
    for each in wanted_by_bazel + our_dependencies():
        _add_module(folder, each["name"], each["version"], contents.get(each["name"], {}))
    _write(folder, {"bazel_registry.json": "{}"})
    return folder.as_uri()
