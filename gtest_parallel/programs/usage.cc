#include "gtest_parallel/programs/usage.h"

#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/flags.h"

namespace gtest_parallel::internal {

std::string HelpOfRunner() {
  return absl::StrCat(
      R"(Usage: gtest_parallel_run [FLAGS] [BUILD_DIR]
       gtest_parallel_run [FLAGS] BINARY... [-- ARGUMENTS]

Runs all that CTest would run in a CMake build tree, or the tests of GoogleTest
binaries, in worker processes. Each binary gets the ARGUMENTS.

  gtest_parallel_run build -j            in place of ctest -j
  gtest_parallel_run db_test net_test    spread their tests over all CPUs
  gtest_parallel_run build -j --parallel_build --parallel_watch
                                         after each edit, run what it affects

The status is 0 if the run passed, 1 if a test failed, 2 for a mistake in the
flags, and 3 if something went wrong outside the tests.

CTest's Flags, for a Build Tree (an entry is what one add_test() makes):
  -j [N]                   Run N entries at a time; without N, one for each CPU.
  -R REGEX, -E REGEX       Run only, or leave out, entries with such a name.
  -L REGEX, -LE REGEX      Run only, or leave out, entries with such a label.
  -I FIRST,LAST            Run the entries with these numbers.
  --tests-from-file FILE   Run only the entries that FILE names.
  --rerun-failed           Run the entries that failed last time.
  --preset NAME            Take the tree and the settings from a test preset.
  -C CONFIG                Choose a configuration, if the tree has several.
  -N                       List the selected entries, and run nothing.
  --timeout SECONDS        Limit each entry that has no TIMEOUT of its own.
  --repeat MODE:N          Repeat each: until-fail, until-pass or after-timeout.
  --stop-on-failure        Stop at the first failure.
  --schedule-random        Run the entries in a random order.
  -V, -Q                   Show all output, or none.
  --output-junit FILE      Write CTest's JUnit file.
CTest's other flags that select or run tests work too: see ctest --help. For
tools that call ctest, gtest_parallel_ctest has its statuses, lines and files.

GoogleTest's Flags:
  --gtest_filter=PATTERNS  Run only these tests, as in 'Db.*:Net.*-*Slow*'.
  --gtest_list_tests       List the tests, and run nothing.
  --gtest_repeat=N         Run everything N times; with -1, until interrupted.
  --gtest_shuffle          Run the tests in a random order.
  --gtest_fail_fast        Stop at the first failure.
  --gtest_brief            Show only failures.
  --gtest_output=xml:FILE  Write one report for the whole run; or json:FILE.
Its other flags work too: see the --help of a test binary.

Our Flags (-j N is short for --parallel_jobs=N):
)",
      FlagHelp(""), R"(
--version prints the version. The manual is README.md and the folder docs in
gtest_parallel's sources, and share/doc/gtest_parallel where it is installed.
)");
}

}  // namespace gtest_parallel::internal
