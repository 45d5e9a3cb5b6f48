#include "gtest_parallel/discovery/ctest/build_tree.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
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
#include "absl/strings/string_view.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/discovery/cmake_cache.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/log_file.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/program.h"
#include "gtest_parallel/os/temp_folder.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr const char* kNoCtest =
    "ctest is not on PATH, and only it can say what a build tree's tests are; "
    "install CMake";

std::string TextIfAny(const std::string& path) {
  return os::ReadFile(path, kMaxReportBytes).value_or("");
}

std::string Captured(const std::string& text, const std::string& pattern) {
  std::string value;
  RE2::PartialMatch(text, RE2("(?m)" + pattern, RE2::Latin1), &value);
  return value;
}

absl::StatusOr<std::string> OutputIn(const std::string& folder,
                                     std::vector<std::string> words) {
  const absl::StatusOr<os::LogFile> log = os::LogFile::Create(os::TempRoot());
  if (!log.ok()) return log.status();
  os::Command command;
  command.program = words.front();
  command.arguments = std::move(words);
  command.variables = os::AllVariables();
  // With it, CTest would give each entry a cost of its own.
  command.variables.erase("CTEST_PARALLEL_LEVEL");
  command.folder = folder;
  command.output = log->descriptor();
  const absl::StatusOr<os::Process> process = os::Process::Spawn(command);
  if (!process.ok()) return process.status();
  const bool passed = process->Await().code == 0;
  std::string output =
      log->Read(0, std::min<uint64_t>(log->Size(), kMaxReportBytes));
  if (passed) return output;
  return absl::AbortedError(absl::StrCat(
      "ctest has failed:\n",
      Printable(Abridge(absl::StripAsciiWhitespace(output), 4 * kKiB))));
}

// Whether the entries follow from the tree's own files and programs. A script
// that a project has CTest include may look at anything.
bool IsSelfContained(const std::vector<std::string>& files) {
  static const auto& include =
      *new RE2(R"re((?m)^\s*include\("?([^"\n]*?)"?\)\s*$)re", RE2::Latin1);
  static const auto& looks_around =
      *new RE2(R"((?i)execute_process|file\s*\(|ENV\{)", RE2::Latin1);
  for (const std::string& file : files) {
    if (os::BaseName(file) != "CTestTestfile.cmake") continue;
    const std::string text = TextIfAny(file);
    re2::StringPiece rest(text);
    for (std::string included;
         RE2::FindAndConsume(&rest, include, &included);) {
      if (!std::binary_search(files.begin(), files.end(), included) ||
          RE2::PartialMatch(TextIfAny(included), looks_around))
        return false;
    }
  }
  return true;
}

// Absent if one is not built.
std::optional<std::string> FingerprintOfPrograms(const Entries& entries) {
  std::set<absl::string_view> programs;
  for (const auto& entry : entries) {
    if (entry->command.empty()) return std::nullopt;
    programs.insert(entry->command.front());
    // Where it has a launcher.
    for (size_t i = 2; i < entry->command.size(); ++i) {
      if (absl::StartsWith(entry->command[i], "--gtest_filter="))
        programs.insert(entry->command[i - 1]);
    }
  }
  Hash hash;
  for (const absl::string_view program : programs)
    hash.Add(os::FileIdentity(std::string(program)).value_or(""));
  return hash.Hex();
}

}  // namespace

absl::StatusOr<BuildTree> BuildTree::Open(const std::string& folder,
                                          const std::string& configuration) {
  BuildTree tree;
  tree.folder_ = os::RealPath(folder);
  tree.configuration_ = configuration;
  const auto has = [&](const char* name) {
    return os::Exists(absl::StrCat(tree.folder_, "/", name));
  };
  if (!os::IsFolder(folder))
    return BadInput(PrintableLine(folder), "there is no such folder");
  if (!has("CTestTestfile.cmake") && !has("CMakeCache.txt")) {
    return absl::InvalidArgumentError(absl::StrCat(
        folder == "." ? "this folder" : PrintableLine(folder),
        " is no CMake build tree, as it has no CTestTestfile.cmake; name a "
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
  const absl::StatusOr<std::string> ctest = os::FindProgram(
      os::FindInPath("ctest").value_or(cache.Value("CMAKE_CTEST_COMMAND")));
  if (!ctest.ok()) return absl::NotFoundError(kNoCtest);
  tree.ctest_ = os::AbsolutePath(*ctest);
  return tree;
}

absl::StatusOr<std::string> BuildTree::Ask(
    std::vector<std::string> flags) const {
  flags.insert(flags.begin(), {ctest_, "--show-only=json-v1"});
  if (!configuration_.empty())
    flags.insert(flags.end(), {"-C", configuration_});
  // CTest replaces the log of its last run even so.
  const os::KeptFile log(folder_ + "/Testing/Temporary/LastTest.log");
  absl::StatusOr<std::string> output = OutputIn(folder_, std::move(flags));
  if (!output.ok()) return output;
  // Its scripts' messages come first.
  const size_t start = output->rfind("\n{\n") + 1;
  return output->substr(start, output->rfind('}') + 1 - start);
}

std::vector<std::string> BuildTree::TestFiles() const {
  std::vector<std::string> files =
      os::FilesUnder(folder_, ".cmake", {"CMakeFiles", "Testing", ".git"});
  std::sort(files.begin(), files.end());
  return files;
}

std::string BuildTree::Fingerprint(
    const std::vector<std::string>& files) const {
  Hash hash;
  hash.Add(os::GetVariable("PATH").value_or(""))
      .Add(os::FileIdentity(ctest_).value_or(""));
  for (const std::string& file : files)
    hash.Add(file).Add(os::FileIdentity(file).value_or(""));
  return hash.Hex();
}

absl::StatusOr<Entries> BuildTree::AllEntries() const {
  if (!os::Exists(folder_ + "/CTestTestfile.cmake")) return Entries();
  // A line for each fingerprint, and then CTest's answer.
  const std::string path =
      absl::StrCat(folder_, "/Testing/Temporary/gtest_parallel-",
                   Hash().Add(configuration_).Hex());
  const std::vector<std::string> files = TestFiles();
  const std::string fingerprint = Fingerprint(files);
  const std::string kept = TextIfAny(path);
  if (const std::vector<absl::string_view> parts =
          absl::StrSplit(kept, absl::MaxSplits('\n', 2));
      parts.size() == 3 && parts[0] == fingerprint) {
    absl::StatusOr<Entries> entries = ParseEntries(parts[2]);
    if (entries.ok() && FingerprintOfPrograms(*entries) == parts[1])
      return entries;
  }

  const absl::StatusOr<std::string> answer = Ask({});
  if (!answer.ok()) return answer.status();
  absl::StatusOr<Entries> entries = ParseEntries(*answer);
  if (!entries.ok())
    return BadInput("the answer of ctest --show-only=json-v1",
                    entries.status().message());
  const std::optional<std::string> programs = FingerprintOfPrograms(*entries);
  if (programs && IsSelfContained(files)) {
    // It only saves time.
    os::WriteAtomically(path, os::Access::kByUmask, [&](std::ostream& out) {
      out << fingerprint << '\n' << *programs << '\n';
      for (const absl::string_view line : absl::StrSplit(*answer, '\n'))
        out << absl::StripAsciiWhitespace(line);
    }).IgnoreError();
  }
  return entries;
}

std::vector<std::string> BuildTree::CommandOf(const Entry& entry) const {
  const absl::StatusOr<std::string> answer =
      Ask({"-R", absl::StrCat("^", RE2::QuoteMeta(entry.name), "$")});
  for (const auto& found :
       (answer.ok() ? ParseEntries(*answer) : answer.status())
           .value_or(Entries())) {
    if (found->name == entry.name) return found->command;
  }
  return {};
}

std::optional<Duration> BuildTree::DefaultTimeout() const {
  const absl::StatusOr<Duration> limit = ParseTimeLimit(Captured(
      TextIfAny(folder_ + "/DartConfiguration.tcl"), R"(^TimeOut: *([\d.]+))"));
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

bool BuildTree::HasCustomCommands() const {
  return !Captured(TextIfAny(folder_ + "/CTestCustom.cmake"),
                   R"(^[^#\n]*CTEST_CUSTOM_(PRE|POST)_TEST\s+[^\s)])")
              .empty();
}

absl::Status CheckPreset(const std::string& name) {
  const std::optional<std::string> ctest = os::FindInPath("ctest");
  if (!ctest) return absl::NotFoundError(kNoCtest);
  const absl::StatusOr<std::string> listing =
      OutputIn("", {*ctest, "--list-presets"});
  if (!listing.ok()) return listing.status();
  if (absl::StrContains(*listing, absl::StrCat("\n  \"", name, "\"")))
    return absl::OkStatus();
  return BadInput(
      "--preset",
      absl::StrCat("CTest has no preset \"", Echo(name), "\" here. ",
                   Printable(absl::StripAsciiWhitespace(*listing))));
}

}  // namespace gtest_parallel::internal
