"""The library as it is built where it cannot be sealed, as a shared one, and on other systems."""

import os
import re
import shutil
from pathlib import Path

import pytest

from consumer import (
    assert_contains_a_crash, build_consumer, cache, call, configure, configure_consumer, find,
    install, needed)
from debian_sources import orig_archive
from harness import BUILD, ROOT, fixture_binary

pytestmark = pytest.mark.xdist_group("other builds")

OWN_RE2 = """file(TOUCH "${PROJECT_BINARY_DIR}/re2.cc")
add_library(re2 "${PROJECT_BINARY_DIR}/re2.cc")
add_library(re2::re2 ALIAS re2)"""
USE = """add_executable(test "${PROJECT_BINARY_DIR}/re2.cc")
target_link_libraries(test gtest_parallel::main)"""


def installed_with(folder: Path, *options: str) -> Path:
    """Where there is ccache, this compiles nothing that the main build has."""
    # ccache 4.7 hashes the path of the sources relative to a build that is inside them.
    build = BUILD.with_name(f"{BUILD.name}-for-packaging")
    shutil.rmtree(build, ignore_errors=True)
    alike = "-DGTEST_PARALLEL_WERROR=" + cache(BUILD)["GTEST_PARALLEL_WERROR"]
    call(ROOT / "tools/configure.sh", alike, "-DBUILD_TESTING=OFF", *options,
         env={"BUILD_DIR": build})
    call("cmake", "--build", build, "--parallel", str(os.cpu_count()))
    prefix = install(build, folder)
    shutil.rmtree(build)
    return prefix


@pytest.fixture(scope="module")
def unsealed(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return installed_with(tmp_path_factory.mktemp("unsealed"), "-DCMAKE_OBJCOPY=")


def test_without_the_tools_to_seal_it_works_on_the_systems_libraries(
    unsealed: Path, tmp_path: Path
) -> None:
    binary = build_consumer(tmp_path, "find_package", unsealed) / "suite_test"
    assert any(name.startswith("libre2.so") for name in needed(binary))
    assert_contains_a_crash(binary)


@pytest.mark.parametrize("place", ["before", "after"])
def test_unsealed_it_refuses_another_re2(unsealed: Path, tmp_path: Path, place: str) -> None:
    said = find(unsealed, tmp_path, "REQUIRED", status=1, **{place: OWN_RE2})
    assert "this project has another re2::re2. Add gtest_parallel as a subdirectory" in said


def test_a_clash_fails_only_a_project_that_asks_for_us_or_links_us(
    unsealed: Path, tmp_path: Path
) -> None:
    assert "found: 0" in find(unsealed, tmp_path, "QUIET", before=OWN_RE2)
    find(unsealed, tmp_path, "QUIET", after=OWN_RE2)
    assert "another re2::re2" in find(
        unsealed, tmp_path, "QUIET", after=f"{OWN_RE2}\n{USE}", status=1)


def test_the_same_abseil_is_no_clash(unsealed: Path, tmp_path: Path) -> None:
    assert "found: 1" in find(unsealed, tmp_path, "REQUIRED", "find_package(absl REQUIRED)")


def test_an_unsealed_subdirectory_refuses_a_later_re2(tmp_path: Path) -> None:
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(user CXX)\n"
        f'add_subdirectory("{ROOT}" gtest_parallel)\n{OWN_RE2}')
    configure(tmp_path, tmp_path / "sealed")
    said = configure(tmp_path, tmp_path / "unsealed", "-DGTEST_PARALLEL_SEAL=OFF", status=1)
    assert "another re2::re2" in " ".join(said.split())


def exported(library: Path) -> list[str]:
    listing = call("nm", "--dynamic", "--defined-only", "--demangle", library)
    return re.findall(r"^\w+ \w ([\w:]+)", listing, re.MULTILINE)


def test_the_shared_library_exports_one_function(tmp_path: Path) -> None:
    prefix = installed_with(tmp_path, "-DBUILD_SHARED_LIBS=ON")
    (library,) = prefix.rglob("*.so")
    assert exported(library) == ["gtest_parallel::internal::NewEngine"]
    binary = build_consumer(tmp_path, "find_package", prefix) / "suite_test"
    assert [name for name in needed(binary) if name.startswith(library.name)]
    assert_contains_a_crash(binary)


# Each repository that a subdirectory may fetch, with its tag, and where Debian has the same.
PINNED = {
    "google/googletest": ("v1.16.0", "trixie", "googletest"),
    "abseil/abseil-cpp": ("20240722.0", "trixie", "abseil"),
    "google/re2": ("2022-06-01", "bookworm", "re2"),
    "nlohmann/json": ("v3.11.3", "trixie", "nlohmann-json3"),
}


@pytest.mark.long
def test_a_subdirectory_fetches_what_nobody_has(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    settings = tmp_path / "gitconfig"
    settings.write_text(
        f'[url "{tmp_path.as_uri()}/"]\ninsteadOf = https://github.com/\n'
        "[user]\nname = test\nemail = test@localhost\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    for name, (tag, suite, package) in PINNED.items():
        archive = orig_archive(suite, package)
        assert re.sub("[v-]", "", tag) in archive.name
        repository = tmp_path / f"{name}.git"
        repository.mkdir(parents=True)
        call("tar", "--extract", "--strip-components=1", "--file", archive, cwd=repository)
        if package == "re2":
            # Debian strips that release of its generated tables, and not a later one.
            call("tar", "--extract", "--strip-components=1", "--wildcards",
                 "--file", orig_archive("trixie", "re2"), "*_groups.cc", "*_casefold.cc",
                 cwd=repository)
        for command in "init", "add --force .", "commit --message=Sources", f"tag {tag}":
            call("git", *command.split(), cwd=repository)
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON"
              for name in ("GTest", "absl", "re2", "PkgConfig", "nlohmann_json")]
    build = build_consumer(tmp_path, "add_subdirectory", ROOT, *hidden)
    assert_contains_a_crash(build / "suite_test")
    assert not [name for name in needed(build / "suite_test") if re.search("absl|re2", name)]

    call("cmake", build, "-DBUILD_SHARED_LIBS=ON")
    call("cmake", "--build", build)
    assert_contains_a_crash(build / "suite_test")
    (library,) = build.rglob("*.so")
    assert exported(library) == ["gtest_parallel::internal::NewEngine"]
    assert not [name for name in needed(library) if re.search("absl|re2", name)]


@pytest.mark.long
def test_one_command_installs_it(tmp_path: Path) -> None:
    said = call(ROOT / "tools/install.sh", "my prefix", cwd=tmp_path, env={"BUILD_DIR": "build"})
    assert "Installed gtest_parallel_run" in said and "export PATH=" in said
    assert "PASSED" in call(tmp_path / "my prefix/bin/gtest_parallel_run",
                            fixture_binary("samples", "stock"))
    assert not list((tmp_path / "build").rglob("*_test"))


def from_conda(name: str, *packages: str) -> Path:
    prefix = BUILD / "ci" / name
    call(ROOT / ".ci/conda.sh", prefix, *packages)
    return prefix


@pytest.mark.long
def test_the_installed_package_fits_the_newest_googletest(tmp_path: Path) -> None:
    newest = from_conda("sanitizers/googletest", "gtest=1.18")
    build = build_consumer(
        tmp_path, "find_package", install(BUILD, tmp_path), f"-DGTest_DIR={newest}/lib/cmake/GTest",
        f"-DCMAKE_EXE_LINKER_FLAGS=-L{newest}/lib -Wl,-rpath,{newest}/lib")
    assert "libgtest.so.1.18.0" in needed(build / "suite_test")
    assert_contains_a_crash(build / "suite_test")


@pytest.mark.long
def test_each_file_compiles_alone_on_the_oldest_glibc(tmp_path: Path) -> None:
    system = from_conda("glibc", "gxx_linux-64", "sysroot_linux-64=2.28", "gtest", "gmock",
                        "libabseil", "re2", "nlohmann_json", "capstone", "xxhash")
    (compiler,) = system.glob("bin/*-linux-gnu-g++")
    build = configure_consumer(
        tmp_path, "add_subdirectory", ROOT, f"-DCMAKE_CXX_COMPILER={compiler}",
        f"-DCMAKE_PREFIX_PATH={system}", "-DCMAKE_UNITY_BUILD=OFF")
    call("cmake", "--build", build, "--parallel", str(os.cpu_count()),
         "--target", "suite_test", "gtest_parallel_run", "gtest_parallel_merge")
    assert_contains_a_crash(build / "suite_test")
    for binary in build / "suite_test", build / "gtest_parallel/tools/gtest_parallel_run":
        versions = re.findall(r"GLIBC_2\.(\d+)", call("objdump", "--private-headers", binary))
        assert max(map(int, versions)) <= 28
