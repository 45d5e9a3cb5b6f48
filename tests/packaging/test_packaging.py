"""Projects outside the checkout get gtest_parallel through CMake, pkg-config and CPack."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import pytest

from consumer import (
    ALL_TESTS, TROUBLE, assert_contains_a_crash, build_consumer, cache, call, configure,
    configure_consumer, copy_project, find, install, needed, own_googletest, publish, seen)
from harness import BUILD, ROOT, fixture_binary

# Keeps the tests that share an installation in one process.
pytestmark = pytest.mark.xdist_group("packaging")

CTEST_FAILED = 8
STRICT_FLAGS = ["-fno-exceptions", "-fno-rtti"]


def compiled_by_default(build: Path) -> dict[Path, list[str]]:
    """The compiler's arguments for each source of the default target."""
    lines = call("ninja", "-C", build, "-t", "commands").splitlines()
    commands = [shlex.split(line) for line in lines if " -c " in line]

    def sources(file: Path) -> list[str]:
        is_joined = "Unity" in file.parts
        return re.findall(r'#include "(.*)"', file.read_text()) if is_joined else [str(file)]

    return {Path(each): command for command in commands for each in sources(Path(command[-1]))}


def ctest_tests(build: Path) -> dict[str, dict[str, Any]]:
    """Each test's properties."""
    listing = json.loads(call("ctest", "--show-only=json-v1", cwd=build))
    return {
        test["name"]: {each["name"]: each["value"] for each in test["properties"]}
        for test in listing["tests"]
    }


def build_with_pkg_config(prefix: Path, module: str, source: Path, *flags: str) -> Path:
    (file,) = prefix.rglob(f"{module}.pc")
    path = os.pathsep.join([str(file.parent), os.environ.get("PKG_CONFIG_PATH", "")])
    found = call("pkg-config", "--cflags", "--libs", module, env={"PKG_CONFIG_PATH": path})
    binary = source.with_suffix("")
    call(cache(BUILD)["CMAKE_CXX_COMPILER"], *flags, source, *shlex.split(found), "-o", binary)
    return binary


@pytest.fixture(scope="module")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return install(BUILD, tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def consumer(prefix: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The build folder of a project that found the installation, and no Abseil, RE2 or JSON."""
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
              for name in ("absl", "re2", "PkgConfig", "nlohmann_json")]
    return build_consumer(tmp_path_factory.mktemp("found"), "find_package", prefix, *hidden)


def test_only_the_public_header_can_be_included(prefix: Path) -> None:
    include = prefix / "include"
    assert list(include.rglob("*.h")) == [include / "gtest_parallel/gtest_parallel.h"]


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


def test_a_binary_needs_no_library_that_a_stock_one_does_not(prefix: Path, consumer: Path) -> None:
    stock = needed(fixture_binary("samples", "stock")) | {"libm.so.6", "ld-linux-x86-64.so.2"}
    for binary in consumer / "suite_test", *(prefix / "bin").iterdir():
        assert needed(binary) <= stock


def test_the_engine_defines_no_name_of_abseil_re2_or_json(prefix: Path) -> None:
    (engine,) = prefix.rglob("libgtest_parallel_engine.a")
    listing = call("nm", "--defined-only", "--extern-only", "--portability", engine)
    names = [line.split()[0] for line in listing.splitlines()[1:]]
    unsealed = [name for name in names if not name.endswith(".sealed")]
    assert len(unsealed) < len(names)
    assert not [name for name in unsealed if re.search("absl|Absl|re2::|3re2|nlohmann", name)]
    libraries = [file for file in Path("/usr/lib").glob("*/lib*.a")
                 if file.name.startswith(("libabsl_", "libre2."))]
    theirs = re.findall(r"^(\S+) [TDBR] ", call("nm", "--portability", *libraries), re.M)
    assert theirs and not set(theirs) & set(unsealed)


# As a version of RE2 with another layout would be to us.
OTHER_RE2 = """#include <cstdlib>
#include <string>
namespace re2 {
struct RE2 { RE2(const std::string&); RE2(const char*); ~RE2(); };
RE2::RE2(const std::string&) { std::abort(); }
RE2::RE2(const char*) { std::abort(); }
RE2::~RE2() { std::abort(); }
}
"""


def test_a_program_may_have_another_re2_before_us_or_after(
    prefix: Path, consumer: Path, tmp_path: Path
) -> None:
    compiler = cache(BUILD)["CMAKE_CXX_COMPILER"]
    (tmp_path / "re2.cc").write_text(OTHER_RE2)
    call(compiler, "-c", "re2.cc", cwd=tmp_path)
    (abseil,) = Path("/usr/lib").glob("*/libabsl_strings.a")
    theirs = ["re2.o", "-Wl,--whole-archive", abseil, "-Wl,--no-whole-archive",
              *call("pkg-config", "--libs", "absl_strings").split()]
    (file,) = prefix.rglob("gtest_parallel_main.pc")
    ours = shlex.split(call("pkg-config", "--libs", "gtest_parallel_main",
                            env={"PKG_CONFIG_PATH": file.parent}))
    for libraries in [*theirs, *ours], [*ours, *theirs]:
        call(compiler, *consumer.rglob("suite_test.cc.o"), *libraries, "-o", "test", cwd=tmp_path)
        assert "reruns: 2" in call(
            tmp_path / "test", "--parallel_rule=re:F.*Mocks reruns=2", "--parallel_explain")


def test_the_package_fits_the_projects_own_googletest_and_goes_into_a_shared_library(
    prefix: Path, tmp_path: Path
) -> None:
    options = [own_googletest(), "-DBUILD_SHARED_LIBS=ON", "-DMAIN_IN_LIBRARY=ON"]
    build = build_consumer(tmp_path, "find_package", prefix, *options)
    assert any(name.startswith("libgtest.so") for name in needed(build / "suite_test"))
    assert_contains_a_crash(build / "suite_test")
    assert "1 passed" in call(build / "own_main_test")


def test_find_package_gives_the_library_for_an_own_main(consumer: Path) -> None:
    call("ctest", "--no-tests=error", "--output-on-failure", "-R", "^own_main$", cwd=consumer)


def test_discovered_tests_each_run_under_ctest(consumer: Path) -> None:
    output = call("ctest", "-R", "^discovered", cwd=consumer, env={"TROUBLE": "exit"},
                  status=CTEST_FAILED)
    assert f"1 tests failed out of {len(ALL_TESTS)}" in output
    assert f"discovered.{TROUBLE} (Failed)" in output


def test_the_installed_program_runs_the_consumers_tree(prefix: Path, consumer: Path) -> None:
    output = call(prefix / "bin/gtest_parallel_run", consumer, "--parallel_history=off",
                  env={"TROUBLE": "exit"}, status=1)
    assert f"[  FAILED  ] {TROUBLE} [discovered.{TROUBLE}]" in output
    assert "[  FAILED  ] suite_test\n" in output
    assert "[       OK ] own_main" in output


def test_the_installed_ctest_stands_in_for_cmakes(prefix: Path, consumer: Path) -> None:
    folder = prefix / "libexec/gtest_parallel"
    variables = {"PATH": f"{folder}:{os.environ['PATH']}", "GTEST_PARALLEL_HISTORY": "off"}
    output = call("ctest", "-R", "^discovered", cwd=consumer, env={"TROUBLE": "exit", **variables},
                  status=CTEST_FAILED)
    assert f"discovered.{TROUBLE} (Failed)" in output and "rerun: " in output
    assert call(prefix / "bin/gtest_parallel_ctest", "--version", env=variables) == call(
        "ctest", "--version")
    assert (folder / "make_test.cmake").exists()


def test_add_test_reserves_as_many_processors_as_it_runs_workers(consumer: Path) -> None:
    assert ctest_tests(consumer)["suite_test"]["PROCESSORS"] == 3
    call("ctest", "--no-tests=error", "--output-on-failure", "-L", "whole", cwd=consumer)
    assert seen(consumer / "suite.xml", "workers") == "3"


def test_add_test_refuses_an_unknown_argument(prefix: Path, tmp_path: Path) -> None:
    options = ["-DWAY=find_package", f"-DFROM={prefix}", "-DMORE_ARGUMENTS=WORKERS"]
    output = configure(copy_project(tmp_path), tmp_path / "build", *options, status=1)
    assert "unknown arguments: WORKERS" in output


OLD_GOOGLETEST = """
add_library(GTest::gtest STATIC IMPORTED)
add_library(GTest::gmock STATIC IMPORTED)
set_target_properties(GTest::gtest PROPERTIES VERSION 1.10.0)"""


@pytest.mark.parametrize("before, remedy", [
    ("set(CMAKE_DISABLE_FIND_PACKAGE_GTest ON)", "libgtest-dev"),
    (OLD_GOOGLETEST, "this is 1.10.0. Update it"),
], ids=["googletest", "old googletest"])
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


def test_a_googletest_on_abseils_flags_behaves_as_any_build(prefix: Path, tmp_path: Path) -> None:
    googletest = Path(cache(BUILD)["GTEST_PARALLEL_GOOGLETEST_SOURCES"])
    (tmp_path / "re2").mkdir()
    (tmp_path / "re2/re2.h").write_text(UNUSED_RE2)
    folders = [tmp_path, googletest / "googletest", googletest / "googlemock"]
    bridge = [
        source for source in prefix.rglob("bridge/*.cc") if not source.stem.endswith("_public_api")]
    program = ROOT / "tests/packaging/consumers/own_main_test.cc"
    sources = [*googletest.glob("*/src/*-all.cc"), *bridge, program]
    whole = tmp_path / "whole.cc"
    whole.write_text("".join(f'#include "{source}"\n' for source in sources))
    modules = [
        "flags", "flags_parse", "flags_usage", "failure_signal_handler", "any", "optional",
        "variant", "symbolize", "stacktrace"]
    libraries = call("pkg-config", "--libs", *(f"absl_{module}" for module in modules))
    binary = tmp_path / "test"
    call(cache(BUILD)["CMAKE_CXX_COMPILER"], "-std=c++17", "-DGTEST_HAS_ABSL=1",
         f"-I{prefix}/include", f"-I{prefix}/share/gtest_parallel",
         *(f"-I{folder}{inner}" for folder in folders for inner in ("", "/include")), whole,
         *prefix.rglob("libgtest_parallel_engine.a"), *shlex.split(libraries), "-o", binary)

    assert "1 passed" in call(binary, "--gtest_filter=OwnMain.*")
    assert "did you mean --gtest_filter?" in call(binary, "--gtest_filtre=A", status=2)
    assert "--parallel_jobs" in call(binary, "--help", status=1)


@pytest.mark.parametrize("generator", ["TGZ", "DEB"])
def test_a_cpack_package_serves_a_consumer(generator: str, tmp_path: Path) -> None:
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", tmp_path)
    (package,) = (each for each in tmp_path.glob("gtest*") if "programs" not in each.name)
    unpacked = tmp_path / "unpacked"
    if generator == "DEB":
        assert "libgmock-dev" in call("dpkg-deb", "--field", package, "Depends")
        call("dpkg-deb", "--extract", package, unpacked)
    else:
        shutil.unpack_archive(package, unpacked)
    source = copy_project(tmp_path) / "own_main_test.cc"
    assert "1 passed" in call(build_with_pkg_config(unpacked, "gtest_parallel", source))


def test_the_archive_of_the_programs_needs_no_library_and_no_new_glibc(
    consumer: Path, tmp_path: Path
) -> None:
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("*-programs.tar.gz")
    call("tar", "--extract", "--strip-components=1", "--file", package, cwd=tmp_path)
    assert len(list((tmp_path / "bin").iterdir())) == 3 and not (tmp_path / "lib").exists()
    for program in (tmp_path / "bin").iterdir():
        assert needed(program) == set() and "no symbols" in call("nm", program)
    (preloaded,) = BUILD.glob("gtest_parallel/libgtest_parallel_preload.so")
    versions = re.findall(r"GLIBC_2\.(\d+)", call("objdump", "--private-headers", preloaded))
    assert max(map(int, versions)) <= 28
    assert all(name.startswith(("libc.", "libdl.", "ld-")) for name in needed(preloaded))

    (tmp_path / "crash.cc").write_text("int main(int n, char**) { return 8 / (n - 2); }")
    call("c++", "-g", "crash.cc", "-o", "crash", cwd=tmp_path)
    (tmp_path / "CTestTestfile.cmake").write_text("".join(
        f"add_test(entry{number} {tmp_path}/crash {number})\n" for number in range(3)))
    runner = tmp_path / "bin/gtest_parallel_run"
    assert "is forked for each process" in call(runner, tmp_path, "--parallel_explain")
    assert re.search(r"in main at .*crash.cc:1", call(runner, tmp_path, status=1))
    call(tmp_path / "libexec/gtest_parallel/ctest", "-R", "^discovered", cwd=consumer)


def bundling(folder: Path, version: str) -> str:
    """CMake's lines for a GoogleTest in one target, under a name of the project's own."""
    sources = cache(BUILD)["GTEST_PARALLEL_GOOGLETEST_SOURCES"]
    (folder / "gmock-gtest-all.cc").write_text(
        '#include "src/gtest-all.cc"\n#include "src/gmock-all.cc"\n')
    (folder / "gtest").mkdir()
    (folder / "gtest/gtest.h").write_text("")
    shown = {"new": f"{sources}/googletest/include {sources}/googlemock/include", "old": "."}
    return f"""add_library(bundled gmock-gtest-all.cc)
        target_include_directories(bundled PUBLIC {shown[version]}
          PRIVATE {sources}/googletest {sources}/googlemock)"""


USE_BUNDLED = f"""add_executable(suite_test {ROOT}/tests/packaging/consumers/suite_test.cc)
    target_link_libraries(suite_test bundled gtest_parallel::main)"""


def test_a_bundled_googletest_is_used_whatever_its_name(prefix: Path, tmp_path: Path) -> None:
    find(prefix, tmp_path, "REQUIRED", bundling(tmp_path, "new"), USE_BUNDLED)
    assert "libgtest.a" not in call("ninja", "-C", tmp_path / "build", "--verbose")
    assert_contains_a_crash(tmp_path / "build/suite_test")


@pytest.mark.parametrize("version, remedy", [
    ("old", "run the tests with gtest_parallel_run"), ("new", "add gtest_parallel after it")])
def test_two_googletests_in_one_program_are_refused_when_cmake_configures(
    prefix: Path, tmp_path: Path, version: str, remedy: str
) -> None:
    lines = bundling(tmp_path, version)
    before, after = (lines, "") if version == "old" else ("", lines)
    find(prefix, tmp_path, "REQUIRED", before, after)
    said = find(prefix, tmp_path, "REQUIRED", before, f"{after}\n{USE_BUNDLED}", status=1)
    assert "'suite_test' would link two copies of GoogleTest" in said and remedy in said


@pytest.mark.parametrize("is_installed", [True, False])
def test_the_manuals_lines_for_windows_fall_back_on_gtest_main(
    prefix: Path, tmp_path: Path, is_installed: bool
) -> None:
    manual = (ROOT / "docs/install.md").read_text()
    lines = manual.split("also build on Windows")[1].split("```")[1].removeprefix("cmake")
    (tmp_path / "db_test.cc").touch()
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(user CXX)\n"
        f"add_executable(db_test db_test.cc){lines}")
    configure(tmp_path, tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}",
              f"-DCMAKE_DISABLE_FIND_PACKAGE_gtest_parallel={not is_installed}")
    commands = call("ninja", "-C", tmp_path / "build", "-t", "commands")
    assert ("libgtest_parallel_main.a" in commands) == is_installed
    assert ("libgtest_main.a" in commands) != is_installed


def test_fetch_content_builds_with_the_projects_own_dependencies_and_flags(tmp_path: Path) -> None:
    flags = ["-DOWN_LIBRARIES=ON", "-DCMAKE_CXX_STANDARD=20",
             "-DCMAKE_CXX_FLAGS=" + " ".join(STRICT_FLAGS)]
    build = configure_consumer(
        tmp_path, "FetchContent", publish(tmp_path), own_googletest(), *flags
    )
    assert all("-std=gnu++20" in command or "-std=c++20" in command
               for command in compiled_by_default(build).values())
    call("cmake", "--build", build, "--parallel", str(os.cpu_count()))
    call("ctest", "--no-tests=error", "--output-on-failure", cwd=build)
    assert_contains_a_crash(build / "suite_test")


@pytest.mark.parametrize("dependencies", ["the project's", "the system's"])
def test_add_subdirectory_brings_nothing_but_the_library(dependencies: str, tmp_path: Path) -> None:
    options = [own_googletest(), "-DOWN_LIBRARIES=ON"] if dependencies == "the project's" else []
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
        "GTEST_PARALLEL_PUBLIC_API_ONLY", "GTEST_PARALLEL_SEAL"
    ]
    assert not (build / "gtest_parallel" / "CTestTestfile.cmake").read_text().count("add_test")
    call("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_without_testing_only_the_product_is_built_and_it_is_optimised(tmp_path: Path) -> None:
    configure(ROOT, tmp_path, "-DBUILD_TESTING=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_SQLite3=ON")
    commands = compiled_by_default(tmp_path)
    folders = ROOT / "gtest_parallel", tmp_path / "gtest_parallel"  # The second has generated code.
    assert commands and all(any(map(source.is_relative_to, folders)) for source in commands)
    assert not [source for source in commands if source.stem.endswith("_test")]
    assert all("-O3" in command and "-Werror" not in command for command in commands.values())


@pytest.mark.parametrize("option, runner", [("OFF", "private"), ("ON", "public")])
def test_the_public_api_option_chooses_the_runner(option: str, runner: str, tmp_path: Path) -> None:
    configure(ROOT, tmp_path, "-DBUILD_TESTING=OFF", f"-DGTEST_PARALLEL_PUBLIC_API_ONLY={option}")
    runners = [each.name for each in compiled_by_default(tmp_path) if each.match("runner_*_api.cc")]
    assert runners == [f"runner_{runner}_api.cc"]
