// What was collected: binaries, their suites and their tests. Everything else
// refers to these by index.

#ifndef GTEST_PARALLEL_MODEL_CATALOG_H_
#define GTEST_PARALLEL_MODEL_CATALOG_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/bridge/terms.h"
#include "gtest_parallel/model/entry.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

using BinaryId = uint32_t;

// What a binary's driver can do. This is all that others know of its kind.
struct Abilities {
  absl::string_view main;  // As the JSON report calls it.
  bool is_batch;      // A process runs one lease, which cannot be taken back.
  bool takes_filter;  // Its tests can be run singly.
  bool shows_stacks;  // A stock binary does if it takes the preloaded library.
  // We hear only what GoogleTest streams and prints. So times are rough, output
  // is ahead of events, and a filter hides tests from the listing.
  bool is_stock;
  bool may_be_rerun = true;
};
inline constexpr Abilities kLinked = {"gtest_parallel", false, true, true,
                                      false};
inline constexpr Abilities kLinkedBatch = {"gtest_parallel", true, true, true,
                                           false};
inline constexpr Abilities kStock = {"stock", true, true, false, true};
inline constexpr Abilities kCommand = {"other", true,  false,
                                       false,   false, false};
inline constexpr Abilities kEntryCommand = {"other", true,  false,
                                            false,   false, true};

// How a binary's processes have started, as the JSON report calls it.
inline constexpr const char* kStartedByFork = "forked";
// The process that listed its tests went on to be their first worker.
inline constexpr const char* kStartedOnce = "once";
inline constexpr const char* kStartedAfresh = "afresh";

struct Binary {
  std::string name;  // As reports show it; unique in a catalog.
  std::string path;  // As a user would type it.
  // What a command that reruns one test must repeat: the user's own arguments
  // and the GoogleTest flags that change how a test behaves.
  std::vector<std::string> rerun_arguments;
  std::vector<std::string> launcher;  // As the user gave it.
  std::string folder;                 // Where it runs, if not where we do.
  // What it does not take from our variables, as arguments of env(1).
  std::vector<std::string> environment;
  Abilities abilities = kLinked;
  bool has_provision_hook = false;
  bool has_down_hook = false;
  // Its GoogleTest is 1.N or later. 1.14 sorts a suite's tests by file and
  // line; 1.15, 1.16 and 1.18 each write their reports a little differently.
  int googletest_minor = 12;
  uint64_t collection_hash = 0;
  // Of which parameter each name has. Only a binary with our main has one.
  uint64_t parameters_hash = 0;
  // Without --gtest_flagfile, a batch's filter must fit in one argument.
  bool reads_flag_files = true;
  // Until then the catalog has none of its tests.
  bool is_listed = true;
  // Its main has set no filter that hides tests from the listing.
  bool is_listed_whole = false;
  // How long a process takes to reach main, if the first of the run is spared
  // that.
  Duration load_time{};
  // That process has read which worker it is, and can serve as no other.
  std::optional<int> first_worker = {};
  // From a process's start to its first suite, once a run has measured it.
  std::optional<Duration> start_up = {};
  // Once the run has ended: one of the words above, and why no faster way was
  // taken.
  std::string started = {};
  std::string why_afresh = {};
};

struct Suite {
  BinaryId binary = 0;
  std::string name;
  std::optional<std::string> type_param;
  // Its tests are [first, first + size), in listing order.
  TestId first = 0;
  uint32_t size = 0;
};

// How a test comes to run.
enum class Way : uint8_t {
  kInWorker,
  // It stands for an entry of a build tree, whose own command runs it. It is
  // the one test that the entry's filter names, or else the whole entry.
  kAsEntry,
  // It runs within such a command, and is selected once it has been heard.
  kInsideEntry,
};

struct Test {
  SuiteId suite = 0;
  uint32_t file = 0;  // An index into Catalog::files.
  int line = 0;
  Selection selection = Selection::kSelected;
  Way way = Way::kInWorker;
  // Empty for a whole entry, which has a suite of the entry's name to itself.
  std::string name;
  std::optional<std::string> value_param;
  std::shared_ptr<const Entry> entry;  // In a build tree: whose it is.

  bool IsWholeEntry() const { return way == Way::kAsEntry && name.empty(); }
};

// A suite's tests are adjacent. So are the suites that a binary is listed with.
// During a run, binaries get theirs in any order, and the suites that are heard
// inside entries come between. SortByBinary then restores the order.
struct Catalog {
  std::vector<Binary> binaries;
  std::vector<Suite> suites;
  std::vector<Test> tests;
  std::vector<std::string> files;
  // By BinaryId: its listed suites. Empty while all suites are in order.
  std::vector<std::pair<SuiteId, SuiteId>> listed_suites;

  // Appends a suite to the last binary.
  void AddSuite(std::string name, std::optional<std::string> type_param);
  // Appends a test to the last suite, and returns it for the caller to fill in.
  Test& AddTest(std::string name, absl::string_view file, int line);
  // Puts the one binary of `listed` in that place, and appends its tests.
  void Fill(BinaryId binary, Catalog listed);
  // Appends a test that has been heard inside the entry.
  TestId AddInside(TestId entry, absl::string_view full_name);
  // A catalog of that binary alone.
  Catalog Only(BinaryId binary) const;

  const Suite& SuiteOf(TestId test) const { return suites[tests[test].suite]; }
  const Binary& BinaryOf(TestId test) const {
    return binaries[SuiteOf(test).binary];
  }
  // "Suite.Name", or the name of a whole entry.
  std::string FullName(TestId test) const;
  // Its name within its suite, for formats that must have both.
  const std::string& CaseName(TestId test) const {
    return IsWholeEntry(test) ? SuiteOf(test).name : tests[test].name;
  }
  // Whether it stands for all that an entry of a build tree runs.
  bool IsWholeEntry(TestId test) const { return tests[test].IsWholeEntry(); }
  // The binary's listed suites, and their tests, are [first, second).
  std::pair<SuiteId, SuiteId> SuitesOf(BinaryId binary) const;
  std::pair<TestId, TestId> TestsOf(BinaryId binary) const;
  size_t SelectedCount() const;
  // Sixteen hex digits over every binary's collection hash.
  std::string CollectionHash() const;

 private:
  void RememberListedSuites();
};

// Whether GoogleTest runs this suite before the others.
bool IsDeathTestSuite(absl::string_view suite_name);

// Whether GoogleTest takes the test for disabled.
bool IsDisabledName(absl::string_view suite_name, absl::string_view test_name);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_CATALOG_H_
