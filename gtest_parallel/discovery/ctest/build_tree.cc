#include "gtest_parallel/discovery/ctest/build_tree.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/discovery/cmake_cache.h"
#include "gtest_parallel/discovery/ctest/real_ctest.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/log_file.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

std::string TextIfAny(const std::string& path) {
  return os::ReadFile(path, kMaxReportBytes).value_or("");
}

std::string Captured(const std::string& text, const std::string& pattern) {
  std::string value;
  RE2::PartialMatch(text, RE2("(?m)" + pattern, RE2::Latin1), &value);
  return value;
}

}  // namespace

absl::StatusOr<BuildTree> BuildTree::Open(const CtestOptions& options) {
  const std::string folder = options.folder.empty() ? "." : options.folder;
  const std::string& configuration = options.configuration;
  BuildTree tree;
  tree.folder_ = os::RealPath(folder);
  const auto has = [&](const char* name) {
    return os::Exists(absl::StrCat(tree.folder_, "/", name));
  };
  if (!os::IsFolder(folder))
    return BadInput(PrintableLine(folder), "there is no such folder");
  if (!has("CTestTestfile.cmake") && !has("CMakeCache.txt")) {
    return absl::InvalidArgumentError(absl::StrCat(
        folder == "." ? "this folder" : PrintableLine(folder),
        " is not a CMake build tree, as it has no CTestTestfile.cmake; name a "
        "test binary, or the folder that you gave to cmake -B"));
  }
  // A subfolder of a tree is one too, to CTest.
  const CmakeCache cache(tree.folder_);
  tree.source_folder_ = cache.Value("CMAKE_HOME_DIRECTORY");
  if (RE2::PartialMatch(cache.Value("CMAKE_GENERATOR"), "Multi-Config|Xcode")) {
    const std::vector<std::string> known =
        absl::StrSplit(cache.Value("CMAKE_CONFIGURATION_TYPES"), ';');
    if (std::none_of(known.begin(), known.end(), [&](const std::string& name) {
          return absl::EqualsIgnoreCase(name, configuration);
        })) {
      return absl::InvalidArgumentError(
          absl::StrCat(PrintableLine(folder),
                       " has several configurations; choose one with -C: ",
                       PrintableLine(absl::StrJoin(known, ", "))));
    }
  }
  const absl::StatusOr<std::string> ctest = FindRealCtest(folder);
  if (!ctest.ok()) return ctest.status();
  // CTest compares folders by name, as it gives a directory's labels.
  tree.ctest_ = {*ctest, os::LogicalPath(folder), configuration};
  absl::StatusOr<CustomSettings> custom = tree.ctest_.AskForCustomSettings();
  if (!custom.ok()) return custom.status();
  tree.custom_ = *std::move(custom);
  tree.settings_ = TextIfAny(tree.folder_ + (has("CTestConfiguration.ini")
                                                 ? "/CTestConfiguration.ini"
                                                 : "/DartConfiguration.tcl"));
  tree.overwritten_ = options.overwritten;
  if (absl::Status status = tree.SetVariables(options); !status.ok())
    return status;
  return tree;
}

absl::Status BuildTree::SetVariables(const CtestOptions& options) {
  if (!options.configuration.empty())
    variables_["CMAKE_CONFIG_TYPE"] = options.configuration;
  if (options.is_dashboard || !options.is_interactive) {
    if (absl::Status status = Assign(ctest_.AskForVersion(), version_);
        !status.ok())
      return status;
  }
  // To CTest 3, -T test without a model is still a user's run.
  if (options.is_interactive && !options.has_model &&
      (!options.is_dashboard || IsCtest3())) {
    variables_["CTEST_INTERACTIVE_DEBUG_MODE"] = "1";
  } else {
    variables_["DART_TEST_FROM_DART"] = "1";
    variables_["DASHBOARD_TEST_FROM_CTEST"] = version_;
  }
  return absl::OkStatus();
}

std::string BuildTree::Setting(const std::string& name) const {
  const auto found = overwritten_.find(name);
  return found != overwritten_.end()
             ? found->second
             : Captured(settings_, "^" + name + R"(:[ \t]*(.*\S))");
}

std::vector<std::string> BuildTree::TestFiles() const {
  return os::FilesUnder(folder_, ".cmake", {"CMakeFiles", ".git"});
}

absl::StatusOr<Entries> BuildTree::AllEntries() const {
  const absl::StatusOr<std::string> answer = ctest_.AskForEntries(custom_);
  if (!answer.ok()) return answer.status();
  absl::StatusOr<Entries> entries = ParseEntries(*answer, ctest_.tree);
  if (entries.ok()) return entries;
  return BadInput("the answer of ctest --show-only=json-v1",
                  entries.status().message());
}

std::optional<Duration> BuildTree::DefaultTimeout() const {
  const absl::StatusOr<Duration> limit = ParseTimeLimit(Setting("TimeOut"));
  return limit.ok() ? std::optional(*limit) : std::nullopt;
}

std::string BuildTree::ResourceFile() const {
  // CMake writes it first, and the file may be long.
  absl::StatusOr<os::Descriptor> file =
      os::OpenToRead(folder_ + "/CTestTestfile.cmake");
  if (!file.ok()) return "";
  return Captured(os::LogFile(*std::move(file)).Read(0, 16 * kKiB),
                  R"re(^set\(CTEST_RESOURCE_SPEC_FILE "(.*)"\))re");
}

absl::StatusOr<std::string> ListPresets(const CtestOptions& options) {
  absl::StatusOr<std::string> program = FindRealCtest(".");
  if (!program.ok()) return program;
  return Ctest{*program, "", ""}.AskForPresets(options.presets_file);
}

absl::Status CheckPreset(const CtestOptions& options) {
  const std::string& name = options.preset;
  const absl::StatusOr<std::string> listing = ListPresets(options);
  if (!listing.ok()) return listing.status();
  if (absl::StrContains(*listing, absl::StrCat("\n  \"", name, "\"")))
    return absl::OkStatus();
  return BadInput(
      "--preset",
      absl::StrCat("CTest has no preset \"", Echo(name), "\" here. ",
                   Printable(absl::StripAsciiWhitespace(*listing))));
}

}  // namespace gtest_parallel::internal
