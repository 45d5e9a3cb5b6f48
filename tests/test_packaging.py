"""Projects outside the checkout get gtest_parallel through CMake, pkg-config and CPack."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import pytest

from consumer import ALL_TESTS, TROUBLE, blamed, call, copy_project, publish, seen, xml_cases
from harness import BUILD, ROOT, Argument, fixture_binary

# Keeps the tests that share an installation in one process.
pytestmark = pytest.mark.xdist_group("packaging")

CTEST_FAILED = 8
STRICT_FLAGS = ["-fno-exceptions", "-fno-rtti"]


def cache(build: Path) -> dict[str, str]:
    """The settings that a user can see."""
    text = (build / "CMakeCache.txt").read_text()
    return dict(re.findall(r"^(\w+):(?!INTERNAL|STATIC)\w+=(.*)$", text, re.MULTILINE))


def configure(source: Path, build: Path, *options: str, status: int = 0) -> str:
    common = ["-GNinja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    return call("cmake", "-S", source, "-B", build, *common, *options, status=status)


def configure_consumer(folder: Path, way: str, origin: Argument, *options: str) -> Path:
    build = folder / "build"
    configure(copy_project(folder), build, f"-DWAY={way}", f"-DFROM={origin}", *options)
    return build


def own_dependencies() -> str:
    return "-DOWN_GOOGLETEST=" + cache(BUILD)["GTEST_PARALLEL_GOOGLETEST_SOURCES"]


def compiled_by_default(build: Path) -> dict[Path, list[str]]:
    """The compiler's arguments for each source of the default target."""
    lines = call("ninja", "-C", build, "-t", "commands").splitlines()
    commands = [shlex.split(line) for line in lines if " -c " in line]
    return {Path(command[-1]): command for command in commands}


def ctest_tests(build: Path) -> dict[str, dict[str, Any]]:
    """Each test's properties."""
    listing = json.loads(call("ctest", "--show-only=json-v1", cwd=build))
    return {
        test["name"]: {each["name"]: each["value"] for each in test["properties"]}
        for test in listing["tests"]
    }


def assert_contains_a_crash(binary: Path) -> None:
    xml = binary.with_suffix(".xml")
    call(binary, f"--gtest_output=xml:{xml}", env={"TROUBLE": "exit"}, status=1)
    assert sorted(xml_cases(xml)) == sorted(ALL_TESTS)
    assert blamed(xml) == [TROUBLE]


def build_with_pkg_config(prefix: Path, module: str, source: Path, *flags: str) -> Path:
    (file,) = prefix.rglob(f"{module}.pc")
    path = os.pathsep.join([str(file.parent), os.environ.get("PKG_CONFIG_PATH", "")])
    found = call("pkg-config", "--cflags", "--libs", module, env={"PKG_CONFIG_PATH": path})
    binary = source.with_suffix("")
    call(cache(BUILD)["CMAKE_CXX_COMPILER"], *flags, source, *shlex.split(found), "-o", binary)
    return binary


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """An installation that has been moved since."""
    folder = tmp_path_factory.mktemp("installed")
    call("cmake", "--install", BUILD, "--prefix", folder / "original")
    return (folder / "original").rename(folder / "moved here")


@pytest.fixture(scope="module")
def consumer(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The build folder of a project that found the installation."""
    build = configure_consumer(tmp_path_factory.mktemp("found"), "find_package", prefix)
    call("cmake", "--build", build)
    return build


def test_only_the_public_header_is_installed(prefix: Path) -> None:
    assert list(prefix.rglob("*.h")) == [prefix / "include/gtest_parallel/gtest_parallel.h"]


def test_the_installed_packages_name_no_folder_of_the_build(prefix: Path) -> None:
    files = [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]
    assert files
    for file in files:
        for folder in (ROOT, BUILD, prefix.parent):
            assert f"{folder}/" not in file.read_text(), file


def test_the_installed_programs_run_a_binary_and_merge_its_report(
    prefix: Path, tmp_path: Path
) -> None:
    report = tmp_path / "report.json"
    samples = fixture_binary("samples", "stock")
    ran = call(prefix / "bin/gtest_parallel_run", f"--parallel_report={report}", samples)
    merged = call(prefix / "bin/gtest_parallel_merge", report)
    assert ran.splitlines()[-1].startswith("PASSED")
    assert merged.splitlines()[-1].startswith("PASSED")


def test_find_package_gives_a_main_that_contains_crashes(consumer: Path) -> None:
    assert_contains_a_crash(consumer / "suite_test")


def test_find_package_gives_the_library_for_an_own_main(consumer: Path) -> None:
    call("ctest", "--no-tests=error", "--output-on-failure", "-R", "^own_main$", cwd=consumer)


def test_discovered_tests_each_run_under_ctest(consumer: Path) -> None:
    output = call("ctest", "-R", "^discovered", cwd=consumer, env={"TROUBLE": "exit"},
                  status=CTEST_FAILED)
    assert f"1 tests failed out of {len(ALL_TESTS)}" in output
    assert f"discovered.{TROUBLE} (Failed)" in output


def test_add_test_reserves_as_many_processors_as_it_runs_workers(consumer: Path) -> None:
    assert ctest_tests(consumer)["suite_test"]["PROCESSORS"] == 3
    call("ctest", "--no-tests=error", "--output-on-failure", "-L", "whole", cwd=consumer)
    assert seen(consumer / "suite.xml", "workers") == "3"


def test_add_test_refuses_an_unknown_argument(prefix: Path, tmp_path: Path) -> None:
    options = ["-DWAY=find_package", f"-DFROM={prefix}", "-DMORE_ARGUMENTS=WORKERS"]
    output = configure(copy_project(tmp_path), tmp_path / "build", *options, status=1)
    assert "unknown arguments: WORKERS" in output


def find(prefix: Path, folder: Path, how: str, before: str, status: int = 0) -> str:
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.21)\nproject(user CXX)\n{before}\n"
        f'find_package(gtest_parallel {how} PATHS "{prefix}")\n'
        'message(STATUS "found: ${gtest_parallel_FOUND}")\n')
    return " ".join(configure(folder, folder / "build", status=status).split())


OLD_GOOGLETEST = """
add_library(GTest::gtest STATIC IMPORTED)
add_library(GTest::gmock STATIC IMPORTED)
set_target_properties(GTest::gtest PROPERTIES VERSION 1.10.0)"""


@pytest.mark.parametrize("before, remedy", [
    ("set(CMAKE_DISABLE_FIND_PACKAGE_GTest ON)", "libgtest-dev"),
    ("set(CMAKE_DISABLE_FIND_PACKAGE_absl ON)", "libabsl-dev"),
    ("set(CMAKE_DISABLE_FIND_PACKAGE_re2 ON)\nset(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)",
     "libre2-dev"),
    (OLD_GOOGLETEST, "this is 1.10.0. Update it"),
], ids=["googletest", "abseil", "re2", "old googletest"])
def test_a_lack_is_fatal_only_if_the_package_is_required(
    prefix: Path, tmp_path: Path, before: str, remedy: str
) -> None:
    assert "found: 0" in find(prefix, tmp_path, "QUIET", before)
    assert remedy in find(prefix, tmp_path, "REQUIRED", before, status=1)


@pytest.mark.parametrize("program", ["gtest_parallel_run", "gtest_parallel_merge"])
def test_the_programs_state_the_packages_version(prefix: Path, program: str) -> None:
    (version,) = re.findall(r'^    version = "(.*)"', (ROOT / "MODULE.bazel").read_text(), re.M)
    assert call(prefix / "bin" / program, "--version") == f"{program} {version}\n"
    assert f"Version: {version}\n" in next(prefix.rglob("gtest_parallel.pc")).read_text()


def test_pkg_config_alone_links_the_main(prefix: Path, tmp_path: Path) -> None:
    source = copy_project(tmp_path) / "suite_test.cc"
    assert_contains_a_crash(build_with_pkg_config(prefix, "gtest_parallel_main", source))


def test_pkg_config_links_an_own_main_in_cxx20_without_exceptions_or_rtti(
    prefix: Path, tmp_path: Path
) -> None:
    source = copy_project(tmp_path) / "own_main_test.cc"
    binary = build_with_pkg_config(prefix, "gtest_parallel", source, "-std=c++20", *STRICT_FLAGS)
    assert "1 passed" in call(binary)


# Such a GoogleTest wants a newer RE2 than Debian's, for matchers that these tests do not use.
UNUSED_RE2 = """#pragma once
#include <cstdlib>
#include <string>
#include "absl/strings/string_view.h"
struct RE2 {
  explicit RE2(absl::string_view) {}
  const std::string& pattern() const { std::abort(); }
  static bool FullMatch(absl::string_view, const RE2&) { std::abort(); }
  static bool PartialMatch(absl::string_view, const RE2&) { std::abort(); }
};
"""


def test_a_googletest_on_abseils_flags_behaves_as_any_build(tmp_path: Path) -> None:
    googletest = Path(cache(BUILD)["GTEST_PARALLEL_GOOGLETEST_SOURCES"])
    (tmp_path / "re2").mkdir()
    (tmp_path / "re2/re2.h").write_text(UNUSED_RE2)
    folders = [tmp_path, googletest / "googletest", googletest / "googlemock"]
    bridge = [
        source for source in (ROOT / "gtest_parallel/bridge").glob("*.cc")
        if not source.stem.endswith(("_test", "_public_api"))]
    program = ROOT / "tests/consumers/own_main_test.cc"
    sources = [*googletest.glob("*/src/*-all.cc"), *bridge, program]
    modules = [
        "flags", "flags_parse", "flags_usage", "failure_signal_handler", "any", "optional",
        "variant", "status", "statusor", "str_format", "time", "symbolize", "stacktrace"]
    libraries = call("pkg-config", "--libs", "re2", *(f"absl_{module}" for module in modules))
    binary = tmp_path / "test"
    call(cache(BUILD)["CMAKE_CXX_COMPILER"], "-std=c++17", "-DGTEST_HAS_ABSL=1", f"-I{ROOT}",
         *(f"-I{folder}{inner}" for folder in folders for inner in ("", "/include")), *sources,
         BUILD / "gtest_parallel/libgtest_parallel.a", *shlex.split(libraries), "-o", binary)

    assert "1 passed" in call(binary, "--gtest_filter=OwnMain.*")
    assert "did you mean --gtest_filter?" in call(binary, "--gtest_filtre=A", status=2)
    assert "--parallel_jobs" in call(binary, "--help", status=1)


@pytest.mark.parametrize("generator", ["TGZ", "DEB"])
def test_a_cpack_package_serves_a_consumer(generator: str, tmp_path: Path) -> None:
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", tmp_path)
    (package,) = tmp_path.glob("gtest*")
    unpacked = tmp_path / "unpacked"
    if generator == "DEB":
        assert "libgmock-dev" in call("dpkg-deb", "--field", package, "Depends")
        call("dpkg-deb", "--extract", package, unpacked)
    else:
        shutil.unpack_archive(package, unpacked)
    source = copy_project(tmp_path) / "own_main_test.cc"
    assert "1 passed" in call(build_with_pkg_config(unpacked, "gtest_parallel", source))


def test_fetch_content_builds_with_the_projects_own_dependencies_and_flags(tmp_path: Path) -> None:
    flags = ["-DCMAKE_CXX_STANDARD=20", "-DCMAKE_CXX_FLAGS=" + " ".join(STRICT_FLAGS)]
    build = configure_consumer(
        tmp_path, "FetchContent", publish(tmp_path), own_dependencies(), *flags
    )
    assert all("-std=gnu++20" in command or "-std=c++20" in command
               for command in compiled_by_default(build).values())
    # The variable lets ccache, where it is in use, serve the next run.
    call("cmake", "--build", build, "--parallel", str(os.cpu_count()),
         env={"CCACHE_BASEDIR": tmp_path})
    call("ctest", "--no-tests=error", "--output-on-failure", cwd=build)
    assert_contains_a_crash(build / "suite_test")


@pytest.mark.parametrize("dependencies", ["the project's", "the system's"])
def test_add_subdirectory_brings_nothing_but_the_library(dependencies: str, tmp_path: Path) -> None:
    options = [own_dependencies()] if dependencies == "the project's" else []
    build = configure_consumer(tmp_path, "add_subdirectory", ROOT, *options)

    commands = compiled_by_default(build)
    ours = [source.relative_to(ROOT) for source in commands if source.is_relative_to(ROOT)]
    assert {source.parts[0] for source in ours} == {"gtest_parallel"}
    assert not [source for source in ours if source.stem.endswith("_test")]
    users = commands[tmp_path / "consumer" / "suite_test.cc"]
    assert not [flag for flag in users if flag.startswith(("-W", "-O", "-f"))]

    settings = cache(build)
    assert settings["CMAKE_BUILD_TYPE"] == ""
    assert [name for name in settings if name.startswith(("GTEST_PARALLEL", "CPACK"))] == [
        "GTEST_PARALLEL_PUBLIC_API_ONLY"
    ]
    assert not (build / "gtest_parallel" / "CTestTestfile.cmake").read_text().count("add_test")
    call("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_without_testing_only_the_product_is_built_and_it_is_optimised(tmp_path: Path) -> None:
    configure(ROOT, tmp_path, "-DBUILD_TESTING=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_SQLite3=ON")
    commands = compiled_by_default(tmp_path)
    assert {source.relative_to(ROOT).parts[0] for source in commands} == {"gtest_parallel", "tools"}
    assert not [source for source in commands if source.stem.endswith("_test")]
    assert all("-O3" in command and "-Werror" not in command for command in commands.values())


@pytest.mark.parametrize("option, runner", [("OFF", "private"), ("ON", "public")])
def test_the_public_api_option_chooses_the_runner(option: str, runner: str, tmp_path: Path) -> None:
    configure(ROOT, tmp_path, "-DBUILD_TESTING=OFF", f"-DGTEST_PARALLEL_PUBLIC_API_ONLY={option}")
    runners = [each.name for each in compiled_by_default(tmp_path) if each.match("runner_*_api.cc")]
    assert runners == [f"runner_{runner}_api.cc"]
