"""--parallel_only_changed by functions. test_audit.py shows that it misses nothing."""

import random
import subprocess

import pytest

from harness import BUILD, WRAPPER, Runner, is_sanitized_build
from projects import Program

HEAD = "#include <gtest/gtest.h>\nint Parse(); int Print();\n"
LIBRARY = "int Print() { return 2; }\nint Parse() { return 1; }\n"
FIRST = HEAD + """
const char* const kUnused = "as headers leave them";
const std::string kText = "long enough to be kept on the heap";
TEST(First, Parses) { EXPECT_EQ(Parse(), 1); EXPECT_NE(kText, ""); }
struct Fixture : testing::Test { static void TearDownTestSuite() { EXPECT_TRUE(true); } };
TEST_F(Fixture, Prints) { EXPECT_EQ(Print(), 2); }
struct Values : testing::TestWithParam<int> {};
TEST_P(Values, Count) { EXPECT_GT(GetParam(), 0); }
INSTANTIATE_TEST_SUITE_P(Some, Values, testing::Values(1, 2));
"""
SECOND = HEAD + """
TEST(Second, Parses) { EXPECT_EQ(Parse(), 1); }
TEST(Second, Idles) {}
struct Others : testing::TestWithParam<int> {};
TEST_P(Others, Count) { EXPECT_GT(GetParam(), 0); }
INSTANTIATE_TEST_SUITE_P(Some, Others, testing::Values(1));
"""
OF_FIRST = {"First.Parses", "Fixture.Prints", "Some/Values.Count/0", "Some/Values.Count/1"}


@pytest.mark.parametrize("compiler, level", [
    ("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O0"), ("clang++", "-O2")])
def test_an_edit_of_tests_runs_at_most_those_of_their_file(
    wrapper: Runner, compiler: str, level: str
) -> None:
    program = Program(wrapper, compiler, [level])
    program.write(library=LIBRARY, first=FIRST, second=SECOND)
    assert len(program.ran()) == 7
    program.edit("first", "const std::string kText",
                 '\nTEST(First, IsNew) { EXPECT_EQ(2.5, 5 / 2.0) << "a text"; }\n'
                 "const std::string kText")
    assert {"First.IsNew"} <= set(program.ran()) <= OF_FIRST | {"First.IsNew"}
    program.edit("first", "Values(1, 2)", "Values(1, 3)")
    assert {"Some/Values.Count/1"} <= set(program.ran()) <= OF_FIRST | {"First.IsNew"}
    program.write(third=HEAD + "TEST(Third, IsNew) {}\n")
    assert program.ran() == ["Third.IsNew"]
    # What was left out meanwhile still knows its functions.
    program.edit("library", "return 1;", "volatile int one = 1; return one;")
    assert program.ran() == ["First.Parses", "Second.Parses"]


def test_a_binary_with_our_main_is_recorded_test_by_test(wrapper: Runner) -> None:
    if is_sanitized_build():
        pytest.skip("our library is sanitized")
    ours = [f"{BUILD}/gtest_parallel/libgtest_parallel{part}.a"
            for part in ("_main", "", "_engine")]
    program = Program(wrapper, libraries=[*ours, "-lgmock", "-lgtest"])
    program.write(library=LIBRARY, second=SECOND)
    assert len(program.ran("--parallel_launch=fork")) == 3
    program.edit("library", "return 1;", "return Print() - 1;")
    assert program.ran("--parallel_launch=fork") == ["Second.Parses"]


def test_it_says_what_ran_and_why(wrapper: Runner) -> None:
    program = Program(wrapper)
    (wrapper.folder / "data").mkdir()
    (wrapper.folder / "data/a.txt").write_text("a")
    program.write(library=LIBRARY, second=SECOND + """
        TEST(Third, Reads) { EXPECT_EQ(fgetc(fopen("data/a.txt", "r")), 'a'); }""")
    program.ran()
    (wrapper.folder / "data/a.txt").write_text("ab")
    program.edit("library", "return 1;", "return Print() - 1;")
    said = program(program.path, "--parallel_explain").stdout
    assert "Second.Parses runs, since `Parse()` has changed\n" in said
    assert "Third.Reads runs, since `data/a.txt` has changed\n" in said
    assert "Second.Idles is left out" in said
    result = program(program.path)
    assert "Ran 2 of 4 tests; changed: `Parse()`, `data/a.txt`.\n" in result.stdout
    assert result.last_line == "PASSED: 2 selected = 2 passed; 2 left out as unchanged"
    assert result.report["left_out"]["changed"] == ["`Parse()`", "`data/a.txt`"]
    # Now it need not even be listed.
    assert program(program.path).report["left_out"]["names"] == ["program"]

    program.edit("library", "Print() - 1", "Print()")
    for _ in range(2):
        assert program(program.path).verdicts == {"Second.Parses": "failed"}
    program.edit("library", "return Print();", "return 1;")
    assert program.ran("--gtest_filter=*Parses") == ["Second.Parses"]
    assert program.ran() == []


def test_tests_that_share_a_process_run_together_and_the_quickest_go_first(
    wrapper: Runner
) -> None:
    program = Program(wrapper)
    program.write(library=LIBRARY, tests=HEAD + """
        struct Costly : testing::Test { static void SetUpTestSuite() { usleep(150000); } };
        TEST_F(Costly, Parses) { Parse(); }
        TEST_F(Costly, Idles) {}
        TEST(Steps, One) {}
        TEST(Steps, Two) { Parse(); }
        TEST(Alone, Slow) { Print(); usleep(900000); }
        TEST(Alone, Quick) { Print(); }
        TEST(Alone, Middling) { Print(); usleep(300000); }""")
    flags = ["-j1", "--parallel_rule=Steps.* together"]
    first = program(program.path, *flags)
    assert len({test["attempts"][0]["worker_uuid"] for test in first.report["tests"]}) == 5
    program.edit("library", "return 1;", "return 3;")
    assert program.ran(*flags) == ["Costly.Idles", "Costly.Parses", "Steps.One", "Steps.Two"]
    program.edit("library", "return 2;", "return 4;")
    tests = program(program.path, *flags).report["tests"]
    assert [test["name"] for test in sorted(tests, key=lambda test: test["attempts"][0]["start"])
            ] == ["Alone.Quick", "Alone.Middling", "Alone.Slow"]


@pytest.mark.parametrize("flags", [[], ["-j2"], ["--parallel_isolation=worker"]])
def test_a_new_test_runs_the_entries_that_may_select_it(wrapper: Runner, flags: list[str]) -> None:
    program = Program(wrapper)
    program.write(library=LIBRARY, second=SECOND)
    (wrapper.folder / "CTestTestfile.cmake").write_text(f"""
        add_test(found {program.path} --gtest_filter=Second.Idles --gtest_also_run_disabled_tests)
        add_test(rest {program.path} --gtest_filter=-Second.Idles)""")
    assert program(".", *flags).status == 0
    program.edit("library", "return 1;", "return Print() - 1;")
    assert "Second.Idles" not in program(".", *flags).verdicts
    program.write(third=HEAD + "TEST(Third, IsNew) { FAIL(); }\n")
    verdicts = program(".", *flags).verdicts
    assert verdicts["Third.IsNew"] == "failed" and "Second.Idles" not in verdicts


PLAIN = """
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int Unused() { return 1; }
struct Base { virtual int Value() { return 1; } };
struct Patched : Base { int Value() override { return 2; } };
extern "C" { int found_by_name[] = {7}; }
int main(int, char** argv) { %s }
"""
PATCH = """
  Base* object = new Patched;
  unsigned char* code = **reinterpret_cast<unsigned char***>(object);
  void* page = code - reinterpret_cast<size_t>(code) % 4096;
  mprotect(page, 8192, PROT_READ | PROT_WRITE | PROT_EXEC);
  if (code[0] == 0xe9) return 1;
  memcpy(code, "\\x31\\xc0\\xc3", 3);
  mprotect(page, 8192, PROT_READ | PROT_EXEC);
  return object->Value() + Base().Value() - 1;"""

# Its main, its flags, and whether an edit of a function that it never calls runs it.
PROGRAMS = {
    "plain": ("return 0;", [], False),
    "handles SIGTRAP": ("signal(SIGTRAP, SIG_IGN); raise(SIGTRAP); return 0;", [], False),
    "starts itself": ('if (!argv[1]) execl(argv[0], argv[0], "x", nullptr); return 0;', [], False),
    "sees no variable": ('return getenv("LD_PRELOAD") != nullptr;', [], False),
    "packs its relocations": ("return 0;", ["-Wl,-z,pack-relative-relocs"], False),
    "stripped": ("return 0;", ["-s"], True),
    "not position-independent": ("return 0;", ["-no-pie", "-fno-pic"], True),
    "static": ("return 0;", ["-static"], True),
    "large model": ("return 0;", ["-mcmodel=large"], True),
    "sanitized": ("return 0;", ["-fsanitize=address"], True),
    "reads its file": ('return !fopen("/proc/self/exe", "r");', [], True),
    "patches itself": (PATCH, [], True),
}


def plain_program(run: Runner, main: str, flags: list[str]) -> Program:
    program = Program(run, flags=flags, libraries=["-ldl"])
    program.write(main=PLAIN % main)
    (run.folder / "CTestTestfile.cmake").write_text(f'add_test(entry sh -c "{program.path}; exit")')
    assert program(".").verdicts == {"entry": "passed"}
    return program


@pytest.mark.parametrize("case", PROGRAMS)
def test_code_that_cannot_be_told_apart_counts_whole(wrapper: Runner, case: str) -> None:
    main, flags, runs = PROGRAMS[case]
    program = plain_program(wrapper, main, flags)
    assert program(".").verdicts == {}
    program.edit("main", "Unused() { return 1;", "Unused() { return getpid() + 1;")
    assert program(".").verdicts == ({"entry": "passed"} if runs else {})


def test_data_that_is_found_by_name_counts(wrapper: Runner) -> None:
    program = plain_program(
        wrapper, 'return *(int*)dlsym(RTLD_DEFAULT, "found_by_name") != 7;', ["-rdynamic"])
    program.edit("main", "{7}", "{8}")
    assert program(".").verdicts == {"entry": "failed"}


@pytest.mark.parametrize("seed", range(4))
def test_damaged_sections_and_symbols_change_no_verdict(wrapper: Runner, seed: int) -> None:
    """The loader reads neither, so the program still works."""
    program = plain_program(wrapper, "return Base().Value() - 1;", [])
    whole = program.path.read_bytes()
    first = whole.rindex(b"GCC: (")  # The comment comes after all that is loaded.
    chance = random.Random(seed)
    for _ in range(10):
        damaged = bytearray(whole)
        for _ in range(12):
            damaged[chance.randrange(first, len(whole))] = chance.randrange(256)
        program.path.write_bytes(damaged)
        assert program(".").status == 0


def test_the_record_grows_only_as_footprints_differ_and_bears_concurrent_runs(
    wrapper: Runner
) -> None:
    program = Program(wrapper)
    program.write(library=LIBRARY, tests=HEAD + """
        struct Many : testing::TestWithParam<int> {};
        TEST_P(Many, Parse) { Parse(); }
        INSTANTIATE_TEST_SUITE_P(All, Many, testing::Range(0, 100));""")
    record = wrapper.folder / "times.passed"
    flag = "--parallel_history=times"
    program.ran(flag, "--gtest_filter=*/0")
    of_one = record.stat().st_size
    runs = [wrapper.start_command([WRAPPER, "--parallel_only_changed", flag, program.path,
                                   f"--gtest_filter={half}"]) for half in ("*0:*1:*2", "-*0:*1:*2")]
    assert [each.wait().status for each in runs] == [0, 0]
    for value in range(3, 6):
        assert program.ran(flag) == []
        program.write(library=f"{LIBRARY}int Other() {{ return {value}; }}")
    assert program.ran(flag) == [] and record.stat().st_size < of_one + 100 * 200


def test_a_debugger_inside_a_test_still_works(wrapper: Runner) -> None:
    program = Program(wrapper, libraries=[])
    program.write(main=PLAIN % "return Base().Value() - 1;")
    command = f"gdb -batch -nx -ex 'break Base::Value' -ex run -ex continue {program.path}"
    if "exited normally" not in subprocess.getoutput(command):
        pytest.skip("gdb does not work here")
    (wrapper.folder / "CTestTestfile.cmake").write_text(
        f'add_test(entry sh -c "{command} | grep exited.normally")')
    assert program(".").verdicts == {"entry": "passed"}
