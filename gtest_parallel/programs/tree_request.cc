#include "gtest_parallel/programs/tree_request.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/coordinator/unchanged.h"
#include "gtest_parallel/discovery/ctest/entry_targets.h"
#include "gtest_parallel/discovery/ctest/presets.h"
#include "gtest_parallel/discovery/ctest/regex.h"
#include "gtest_parallel/entry/rounds.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

constexpr const char* kFlagsFile = "gtest_parallel.flags";

// Weakest first: CTest's variables, the preset, the command line.
absl::StatusOr<CtestOptions> GatherOptions(const WrapperArguments& sorted,
                                           VariableChanges& environment) {
  std::vector<CtestFlag> typed = sorted.ctest_flags;
  if (!sorted.binaries.empty())
    typed.push_back({"--test-dir", sorted.binaries.front(), ""});
  absl::StatusOr<CtestOptions> options = ReadCtestOptions(typed);
  if (!options.ok()) return options;
  if (!options->preset.empty()) {
    if (absl::Status status = CheckPreset(options->preset); !status.ok())
      return status;
    const absl::StatusOr<TestPreset> preset = ReadTestPreset(
        os::LogicalPath("."), options->preset, os::AllVariables());
    if (!preset.ok()) return preset.status();
    typed.insert(typed.begin(), preset->flags.begin(), preset->flags.end());
    environment = preset->environment;
    for (const auto& [name, value] : environment)
      os::SetVariable(name, value.value_or(""));
  }
  std::vector<CtestFlag> flags = CtestFlagsOf(os::AllVariables());
  flags.insert(flags.end(), typed.begin(), typed.end());
  return ReadCtestOptions(flags);
}

}  // namespace

absl::StatusOr<TreeRequest> RequestTree(const WrapperArguments& sorted) {
  VariableChanges preset;
  absl::StatusOr<CtestOptions> options = GatherOptions(sorted, preset);
  if (!options.ok()) return options.status();
  absl::StatusOr<BuildTree> tree = BuildTree::Open(
      options->folder.empty() ? "." : options->folder, options->configuration);
  if (!tree.ok()) return tree.status();
  return TreeRequest{
      *std::move(tree), *std::move(options), std::move(preset), {}, {}};
}

absl::Status ReadEntries(const std::vector<std::string>& arguments,
                         TreeRequest& request) {
  absl::StatusOr<Entries> entries = request.tree.AllEntries();
  if (!entries.ok()) return entries.status();
  for (auto& entry : *entries) {
    if (arguments.empty() || entry->command.empty()) continue;
    Entry longer = *entry;
    longer.command.insert(longer.command.end(), arguments.begin(),
                          arguments.end());
    entry = std::make_shared<Entry>(std::move(longer));
  }
  request.entries = *std::move(entries);
  return Assign(ChooseEntries(request.entries, Relations(request.entries),
                              request.options),
                request.choices);
}

std::vector<std::string> FilesToWatch(const TreeRequest& request) {
  TreeRequest now = request;
  ReadEntries({}, now).IgnoreError();  // The run will say what is wrong.
  const EntryTargets maker({{}, {}, os::AllVariables(), now.preset});
  std::vector<Target> targets;
  for (size_t index = 0; index < now.choices.size(); ++index) {
    const Entry& entry = *now.entries[index];
    if (IsChosen(now.choices[index]) && !entry.command.empty())
      targets.push_back(maker.AsCommand(entry));
  }
  std::vector<std::string> files = ProgramsOf(targets);
  for (std::string& file : now.tree.TestFiles()) {
    if (os::BaseName(file) == "CTestTestfile.cmake" ||
        absl::EndsWith(file, "_tests.cmake"))
      files.push_back(std::move(file));
  }
  // CTest does not say where a program that is not built will be.
  if (std::any_of(now.entries.begin(), now.entries.end(),
                  [](const auto& entry) { return entry->command.empty(); }))
    files.push_back(now.tree.folder() + "/.ninja_log");
  return files;
}

absl::StatusOr<std::vector<PlacedFlag>> DefaultFlags(
    const TreeRequest& request) {
  const std::filesystem::path source = request.tree.source_folder();
  absl::StatusOr<std::vector<PlacedFlag>> flags = std::vector<PlacedFlag>();
  if (!source.empty() && os::Exists(source / kFlagsFile)) {
    const absl::StatusOr<std::string> text =
        os::ReadFile(source / kFlagsFile, kMaxTextFileBytes);
    flags = text.ok() ? ParseFlagFile(*text, kFlagsFile) : text.status();
    if (!flags.ok()) return flags;
  }
  for (PlacedFlag& line : *flags) {
    // The files that it has read lie beside it, wherever we are run from.
    for (const absl::string_view start :
         {"--parallel_rules=", "--parallel_resources=",
          "--parallel_balance="}) {
      if (absl::StartsWith(line.flag, start))
        line.flag = absl::StrCat(
            start, (source / line.flag.substr(start.size())).string());
    }
  }
  for (const auto& [variable, undoing] : kVariablesForEntries) {
    if (os::GetVariable(variable))
      flags->insert(flags->begin(), {undoing, variable});
  }
  const CtestOptions& options = request.options;
  flags->insert(flags->end(), options.ours.begin(), options.ours.end());
  const auto in_tree = [&](const std::string& flag, const std::string& path) {
    return flag +
           (std::filesystem::path(request.tree.folder()) / path).string();
  };
  if (!options.junit_file.empty())
    flags->push_back(
        {in_tree("--gtest_output=xml:", options.junit_file), "--output-junit"});
  if (!options.resource_file.empty()) {
    flags->push_back({in_tree("--parallel_resources=", options.resource_file),
                      "--resource-spec-file"});
  } else if (const std::string own = request.tree.ResourceFile();
             !own.empty()) {
    flags->insert(flags->begin(), {in_tree("--parallel_resources=", own),
                                   "CTEST_RESOURCE_SPEC_FILE"});
  }
  return flags;
}

std::string ShowEntries(const TreeRequest& request) {
  std::string text =
      absl::StrCat("Test project ", PrintableLine(request.tree.folder()), "\n");
  std::vector<std::pair<std::string, const Entry*>> shown;
  for (size_t index = 0, number = 0; index < request.entries.size(); ++index) {
    if (request.choices[index] != Choice::kDropped) ++number;
    if (IsChosen(request.choices[index]))
      shown.emplace_back(absl::StrCat("#", number),
                         request.entries[index].get());
  }
  for (const auto& [number, entry] : shown) {
    absl::StrAppend(&text, "  Test ",
                    std::string(shown.back().first.size() - number.size(), ' '),
                    number, ": ", PrintableLine(entry->name),
                    entry->disabled ? " (Disabled)\n" : "\n");
  }
  return absl::StrCat(text, "\nTotal Tests: ", shown.size(), "\n");
}

std::string ShowTests(const Catalog& catalog) {
  std::string text;
  std::optional<SuiteId> suite;
  for (const Test& test : catalog.tests) {
    if (test.selection == Selection::kExcluded) continue;
    if (test.IsWholeEntry()) {
      absl::StrAppend(&text, PrintableLine(catalog.suites[test.suite].name),
                      "  # entry\n");
      continue;
    }
    if (std::exchange(suite, test.suite) != test.suite) {
      const Suite& opened = catalog.suites[test.suite];
      absl::StrAppend(&text, PrintableLine(opened.name), ".  # ",
                      PrintableLine(catalog.binaries[opened.binary].name),
                      "\n");
    }
    absl::StrAppend(&text, "  ", PrintableLine(test.name), "  # entry ",
                    PrintableLine(test.entry->name), "\n");
  }
  return text;
}

}  // namespace gtest_parallel::internal
