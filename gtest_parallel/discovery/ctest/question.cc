#include "gtest_parallel/discovery/ctest/question.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/guardian.h"
#include "gtest_parallel/os/log_file.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr const char* kTestFile = R"cmake(
if(NOT COMMAND cmake_language)
  subdirs(@TREE@)
  return()
endif()
add_test(@SPELLINGS@ /bin/sh)
cmake_policy(PUSH)
cmake_policy(VERSION 3.18)

function(gtest_parallel_spell whole)
  foreach(text IN LISTS whole ITEMS "${whole}")
    string(HEX "${text}" hex)
    if(text MATCHES "[^\t-~]" AND NOT DEFINED CACHE{gtest_parallel_${hex}})
      set(gtest_parallel_${hex} "" CACHE INTERNAL "")
      __set_tests_properties(@SPELLINGS@ PROPERTIES MEASUREMENT "${hex}=${text}")
    endif()
  endforeach()
endfunction()

# Only code that names each argument passes on empty ones and semicolons.
function(gtest_parallel_name_arguments count)
  set(code "")
  set(at 0)
  while(at LESS count)
    string(APPEND code " \"\${ARGV${at}}\"")
    math(EXPR at "${at} + 1")
  endwhile()
  set(gtest_parallel_code${count} "${code}" CACHE INTERNAL "")
endfunction()

function(add_test)
  if("${ARGV};${CMAKE_CURRENT_LIST_DIR}" MATCHES "[^\t-~]")
    gtest_parallel_spell("${CMAKE_CURRENT_LIST_DIR}")
    gtest_parallel_spell("${CMAKE_CURRENT_LIST_DIR}/${ARGV1}")
    foreach(at RANGE ${ARGC})
      gtest_parallel_spell("${ARGV${at}}")
    endforeach()
  endif()
  # CTest would fail such an entry, but not list it.
  if(ARGV1 STREQUAL "NOT_AVAILABLE")
    set(ARGV1 /dev/null/NOT_AVAILABLE)
  endif()
  if(NOT gtest_parallel_code${ARGC})
    gtest_parallel_name_arguments(${ARGC})
  endif()
  cmake_language(EVAL CODE "__add_test(${gtest_parallel_code${ARGC}})")
endfunction()

function(set_tests_properties)
  if(NOT gtest_parallel_code${ARGC})
    gtest_parallel_name_arguments(${ARGC})
  endif()
  set(code "${gtest_parallel_code${ARGC}}")
  if(ARGV MATCHES "[^\t-~]|_DIRECTORY;[^/]|_SIGNAL_|_SPEC_FILE")
    set(key NAMES)
    math(EXPR last "${ARGC} - 1")
    foreach(at RANGE ${last})
      set(word "${ARGV${at}}")
      if(key STREQUAL "")
        set(key "${word}")
      elseif(NOT key STREQUAL "NAMES" OR word STREQUAL "PROPERTIES")
        if(key STREQUAL "WORKING_DIRECTORY" AND word MATCHES "^[^/]")
          # CTest seeks the program there, and would start from the scratch folder.
          string(PREPEND ARGV${at} @TREE@ /./)
        elseif((key MATCHES "^TIMEOUT_SIGNAL_(NAME|GRACE_PERIOD)$" AND
                CMAKE_VERSION VERSION_GREATER_EQUAL 3.27) OR
               (key STREQUAL "GENERATED_RESOURCE_SPEC_FILE" AND
                CMAKE_VERSION VERSION_GREATER_EQUAL 3.28))
          set(value "\${ARGV${at}}\"")
          string(REPLACE "${value}"
            "${value} MEASUREMENT \"@PREFIX@${key}=${value}" code "${code}")
        endif()
        set(key "")
      endif()
      gtest_parallel_spell("${ARGV${at}}")
    endforeach()
  endif()
  cmake_language(EVAL CODE "__set_tests_properties(${code})")
endfunction()

# A command that is replaced gains an underscore. With two, CTest's own are
# still in reach if the tree replaces ours in its turn.
function(_add_test)
endfunction()
function(_set_tests_properties)
endfunction()

cmake_policy(POP)
subdirs(@TREE@)
message("")  # What the tree's scripts have printed may not end its line.
)cmake";

// A script, since that can run in the tree's folder and leave nothing there.
constexpr const char* kCustomScript = R"cmake(
if(EXISTS "${CMAKE_CURRENT_BINARY_DIR}/CTestCustom.cmake")
  set(gtest_parallel_files CTestCustom.cmake)
elseif(CMAKE_VERSION VERSION_LESS 4)
  file(GLOB_RECURSE gtest_parallel_files RELATIVE "${CMAKE_CURRENT_BINARY_DIR}" CTestCustom.ctest)
else()
  set(gtest_parallel_files CTestCustom.ctest)
endif()
foreach(gtest_parallel_file ${gtest_parallel_files})
  include("${gtest_parallel_file}")
endforeach()
foreach(name PRE_TEST POST_TEST TESTS_IGNORE TEST_OUTPUT_TRUNCATION
    MAXIMUM_PASSED_TEST_OUTPUT_SIZE MAXIMUM_FAILED_TEST_OUTPUT_SIZE)
  foreach(item ${CTEST_CUSTOM_${name}})
    string(HEX "${item}" hex)
    message("\ngtest_parallel ${name} ${hex}")
  endforeach()
endforeach()
set(CTEST_RUN_CURRENT_SCRIPT OFF)
)cmake";

std::string AsCmakeArgument(const std::string& text) {
  return absl::StrCat("[========[\n", text, "]========]");
}

std::string CustomFileOf(const CustomSettings& custom) {
  return absl::StrCat("set(CTEST_CUSTOM_TESTS_IGNORE ",
                      AsCmakeArgument(absl::StrJoin(custom.tests_ignore, ";")),
                      ")\n");
}

// What CTest prints in `folder`, or if that is empty in the scratch folder,
// which holds `files`. In a flag, "@SCRATCH@" stands for the scratch folder.
absl::StatusOr<std::string> AskCtest(
    const Ctest& ctest, const std::map<std::string, std::string>& files,
    const std::string& folder, const std::vector<std::string>& flags) {
  absl::StatusOr<os::GuardedCommand> guarded = os::GuardedCommand::Open();
  if (!guarded.ok()) return guarded.status();
  for (const auto& [name, text] : files) {
    if (absl::Status written =
            os::Append(absl::StrCat(guarded->folder(), "/", name), text);
        !written.ok())
      return written;
  }
  const absl::StatusOr<os::LogFile> log =
      os::LogFile::Create(guarded->folder());
  if (!log.ok()) return log.status();
  os::Command command = os::CommandOf({ctest.program});
  for (const std::string& flag : flags)
    command.arguments.push_back(
        absl::StrReplaceAll(flag, {{"@SCRATCH@", guarded->folder()}}));
  if (!ctest.configuration.empty())
    command.arguments.insert(command.arguments.end(),
                             {"-C", ctest.configuration});
  // With it, CTest would give each entry a cost of its own.
  command.variables.erase("CTEST_PARALLEL_LEVEL");
  command.folder = folder.empty() ? guarded->folder() : folder;
  command.output = log->descriptor();
  const absl::StatusOr<const os::Process*> process =
      guarded->Start(std::move(command));
  if (!process.ok()) return process.status();
  const bool passed = (*process)->Await().code == 0;
  std::string output =
      log->Read(0, std::min<uint64_t>(log->Size(), kMaxReportBytes));
  if (passed) return output;
  return absl::AbortedError(absl::StrCat(
      "ctest has failed:\n",
      Printable(Abridge(absl::StripAsciiWhitespace(output), 4 * kKiB))));
}

}  // namespace

std::string BytesOfHex(absl::string_view hex) {
  std::string bytes;
  for (; hex.size() >= 2; hex.remove_prefix(2))
    bytes += static_cast<char>(
        std::strtol(std::string(hex.substr(0, 2)).c_str(), nullptr, 16));
  return bytes;
}

std::string AsRegexArgument(const std::string& regex) {
  return absl::StartsWith(regex, "-") ? "\\" + regex : regex;
}

std::string JsonIn(std::string answer) {
  answer.erase(answer.rfind('}') + 1);
  answer.erase(0, answer.rfind("\n{\n") + 1);
  return answer;
}

absl::StatusOr<CustomSettings> Ctest::AskForCustomSettings() const {
  CustomSettings custom;
  if (!os::Exists(tree + "/CTestCustom.cmake") &&
      !os::Exists(tree + "/CTestCustom.ctest"))
    return custom;
  const absl::StatusOr<std::string> output =
      AskCtest(*this, {{"custom.cmake", kCustomScript}}, tree,
               {"-S", "@SCRATCH@/custom.cmake"});
  if (!output.ok()) return output.status();
  const RE2 line(R"(\ngtest_parallel (\w+) (\w+))", RE2::Latin1);
  re2::StringPiece rest(*output);
  for (std::string name, hex; RE2::FindAndConsume(&rest, line, &name, &hex);) {
    const std::string value = BytesOfHex(hex);
    if (name == "PRE_TEST") custom.pre_test.push_back(value);
    if (name == "POST_TEST") custom.post_test.push_back(value);
    if (name == "TESTS_IGNORE") custom.tests_ignore.push_back(value);
    if (name == "TEST_OUTPUT_TRUNCATION") custom.truncation = value;
    if (name == "MAXIMUM_PASSED_TEST_OUTPUT_SIZE")
      custom.passed_output_bytes = value;
    if (name == "MAXIMUM_FAILED_TEST_OUTPUT_SIZE")
      custom.failed_output_bytes = value;
  }
  return custom;
}

absl::StatusOr<std::string> Ctest::AskForEntries(
    const CustomSettings& custom) const {
  absl::StatusOr<std::string> output = AskCtest(
      *this,
      {{"CTestTestfile.cmake",
        absl::StrReplaceAll(kTestFile, {{"@TREE@", AsCmakeArgument(tree)},
                                        {"@SPELLINGS@", kSpellingsEntry},
                                        {"@PREFIX@", kPropertyPrefix}})},
       {"CTestCustom.cmake", CustomFileOf(custom)}},
      "", {"--show-only=json-v1"});
  if (!output.ok()) return output;
  return JsonIn(*std::move(output));
}

absl::StatusOr<std::string> Ctest::AskToShow(const CustomSettings& custom,
                                             std::vector<std::string> flags,
                                             const std::string& numbers) const {
  if (!numbers.empty()) flags.insert(flags.end(), {"-I", "numbers"});
  return AskCtest(
      *this,
      {{"CTestTestfile.cmake",
        absl::StrCat("subdirs(", AsCmakeArgument(tree), ")\nmessage(\"\")\n")},
       {"CTestCustom.cmake", CustomFileOf(custom)},
       {"numbers", numbers + "\n"}},
      "", flags);
}

absl::StatusOr<std::string> Ctest::AskForPresets(
    const std::string& file) const {
  std::vector<std::string> flags = {"--list-presets"};
  if (!file.empty()) flags.push_back("--presets-file=" + file);
  return AskCtest(*this, {}, ".", flags);
}

absl::StatusOr<std::string> Ctest::AskForVersion() const {
  absl::StatusOr<std::string> output =
      AskCtest({program, "", ""}, {}, "", {"--version"});
  std::string version;
  if (!output.ok() || !RE2::PartialMatch(*output, R"(version (\S+))", &version))
    return output;
  return version;
}

}  // namespace gtest_parallel::internal
