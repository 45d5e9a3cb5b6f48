// How CTest is asked about a tree.
//
// Even with --show-only, CTest replaces LastTest.log in the folder where it
// runs, and most versions run that folder's CTEST_CUSTOM_PRE_TEST. So it runs
// in a scratch folder, whose test file has the tree as a subdirectory.
//
// Its JSON garbles bytes that are not UTF-8, and leaves some properties out. So
// the scratch file also stands between the tree's files and CTest's commands,
// and adds what would be lost as values of MEASUREMENT, a property that every
// version prints and that changes nothing else.

#ifndef GTEST_PARALLEL_DISCOVERY_CTEST_QUESTION_H_
#define GTEST_PARALLEL_DISCOVERY_CTEST_QUESTION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// The first entry of an answer is ours. Each of its measurements is a text of
// the tree's that is not ASCII: in hex as the name, and as it is as the value.
inline constexpr absl::string_view kSpellingsEntry = "gtest_parallel:spellings";
// This and the name of a property make the name of a measurement.
inline constexpr absl::string_view kPropertyPrefix = "gtest_parallel:";

// Abseil has no function for this that all its versions accept.
std::string BytesOfHex(absl::string_view hex);

// What a tree's CTestCustom.cmake or CTestCustom.ctest sets.
struct CustomSettings {
  std::vector<std::string> pre_test;
  std::vector<std::string> post_test;
  std::vector<std::string> tests_ignore;
  // How much of an entry's output Test.xml keeps. Each may be empty.
  std::string passed_output_bytes;
  std::string failed_output_bytes;
  std::string truncation;
};

// The same pattern, in a form that CTest cannot take for a flag.
std::string AsRegexArgument(const std::string& regex);

// The JSON in an answer, without the messages of the tree's scripts.
std::string JsonIn(std::string answer);

// Each is a new process of `program`. An error has what that has printed.
struct Ctest {
  std::string program;
  std::string tree;           // From the root.
  std::string configuration;  // May be empty.

  absl::StatusOr<CustomSettings> AskForCustomSettings() const;
  // As JSON, for ParseEntries.
  absl::StatusOr<std::string> AskForEntries(const CustomSettings& custom) const;
  // What it prints for these flags, which must ask for no run. Entries have
  // the numbers that they have in the tree. `numbers` is for -I, and may be
  // longer than an argument can.
  absl::StatusOr<std::string> AskToShow(const CustomSettings& custom,
                                        std::vector<std::string> flags,
                                        const std::string& numbers = "") const;
  // Those of the current folder, or of `file` if that is not empty.
  absl::StatusOr<std::string> AskForPresets(const std::string& file) const;
  // "3.25.1".
  absl::StatusOr<std::string> AskForVersion() const;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_CTEST_QUESTION_H_
