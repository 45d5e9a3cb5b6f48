#include "gtest_parallel/programs/tree_request.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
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
#include "gtest_parallel/discovery/ctest/groups.h"
#include "gtest_parallel/discovery/ctest/lists.h"
#include "gtest_parallel/discovery/ctest/presets.h"
#include "gtest_parallel/discovery/ctest/regex.h"
#include "gtest_parallel/discovery/inputs.h"
#include "gtest_parallel/entry/rounds.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "re2/re2.h"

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
  if (!options->preset.empty() && options->shown != Shown::kPresets) {
    if (absl::Status status = CheckPreset(*options); !status.ok())
      return status;
    const absl::StatusOr<TestPreset> preset =
        ReadTestPreset(os::LogicalPath("."), *options, os::AllVariables());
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

absl::Status ChooseByFlagsAndFiles(TreeRequest& request) {
  const CtestOptions& options = request.options;
  const Entries& entries = request.entries;
  absl::Status status =
      Assign(ChooseByFlags(request.tree, entries, options), request.choices);
  // CTest before 3.29 has no flags for these.
  std::set<std::string> wanted;
  std::set<std::string> unwanted;
  for (const auto& [flag, file, names] :
       {std::tuple("--tests-from-file", &options.names_file, &wanted),
        std::tuple("--exclude-from-file", &options.excluded_names_file,
                   &unwanted)}) {
    if (file->empty() || !status.ok()) continue;
    std::vector<std::string> unknown;
    status = Assign(
        ReadEntryNames(std::filesystem::path(request.tree.folder()) / *file,
                       entries, unknown),
        *names);
    if (!status.ok()) return BadInput(flag, status.message());
    if (unknown.empty()) continue;
    request.warnings.push_back(
        absl::StrCat(flag, ": no entry is named ", unknown.front(),
                     unknown.size() > 1
                         ? absl::StrCat(", and no entry matches ",
                                        Plural(unknown.size() - 1, "more line"))
                         : ""));
  }
  if (!status.ok()) return status;
  Narrow(
      entries, options,
      [&](size_t index) {
        const std::string& name = entries[index]->name;
        return (options.names_file.empty() || wanted.count(name) > 0) &&
               unwanted.count(name) == 0;
      },
      request.choices);
  return absl::OkStatus();
}

// With --rerun-failed, CTest heeds none of the flags that select but a lone -E.
absl::Status ChooseAsInFailedLog(TreeRequest& request) {
  CtestOptions heeded;
  if (request.options.names.empty())
    heeded.excluded_names = request.options.excluded_names;
  absl::Status status = Assign(
      ChooseByFlags(request.tree, request.entries, heeded), request.choices);
  if (!status.ok()) return status;
  const std::set<size_t> failed = ReadFailedEntries(
      request.tree.folder(), request.entries, NumberEntries(request.choices));
  Narrow(
      request.entries, request.options,
      [&](size_t index) { return failed.count(index) > 0; }, request.choices);
  return absl::OkStatus();
}

// For -F. A fixture's entry that is still to do runs, whatever became of its
// users.
void LeaveOutWhatIsDone(TreeRequest& request) {
  const std::set<size_t> done = ReadCheckpoint(request.tree.folder());
  const std::vector<size_t> numbers = NumberEntries(request.choices);
  for (size_t index = 0; index < numbers.size() && !done.empty(); ++index) {
    Choice& choice = request.choices[index];
    if (IsChosen(choice))
      choice = done.count(numbers[index]) > 0 ? Choice::kNo : Choice::kByFlags;
  }
}

}  // namespace

absl::StatusOr<TreeRequest> RequestTree(const WrapperArguments& sorted) {
  VariableChanges preset;
  absl::StatusOr<CtestOptions> options = GatherOptions(sorted, preset);
  if (!options.ok()) return options.status();
  if (options->shown == Shown::kPresets) return LeftToCtest("--list-presets");
  absl::StatusOr<BuildTree> tree = BuildTree::Open(*options);
  if (!tree.ok()) return tree.status();
  TreeRequest request = {
      *std::move(tree), *std::move(options), std::move(preset), {}, {}};
  request.is_as_ctest = sorted.is_as_ctest;
  // CTest's callers expect a report from each binary, not one of the run.
  if (const auto output = os::GetVariable("GTEST_OUTPUT");
      output && request.is_as_ctest) {
    request.preset["GTEST_OUTPUT"] = *output;
    request.options.ours.push_back({"--gtest_output=", "GTEST_OUTPUT"});
  }
  return request;
}

absl::Status ReadEntries(const std::vector<std::string>& typed,
                         TreeRequest& request) {
  std::vector<std::string> arguments = request.options.arguments;
  arguments.insert(arguments.end(), typed.begin(), typed.end());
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
  const CtestOptions& options = request.options;
  absl::Status chosen = request.is_as_ctest && options.reruns_failed
                            ? ChooseAsInFailedLog(request)
                            : ChooseByFlagsAndFiles(request);
  if (!chosen.ok()) return chosen;
  if (options.resumes && options.shown == Shown::kNothing)
    LeaveOutWhatIsDone(request);
  return CheckChoices(
      request.entries, request.choices,
      !options.resource_file.empty() || !request.tree.ResourceFile().empty());
}

// As CTest does, it takes an entry that has not run for one that has not
// failed.
std::string KeepOnlyFailedEntries(const Settings& settings,
                                  TreeRequest& request) {
  const std::optional<PastFailures> past = FailuresIn(
      HistoryFileOf(request.tree.folder(), settings, os::AllVariables()));
  if (!past) return "there is no history of these entries, so all run";
  const auto has_failed = [&](const Entry& entry) {
    const std::string name = PrintableLine(entry.name);
    if (past->entries.count(name) > 0 || past->binaries.count(name) > 0)
      return true;
    const Filter filter(FilterOf(entry).value_or("-*"));
    return std::any_of(
        past->tests.begin(), past->tests.end(),
        [&](const std::string& test) { return filter.Matches(test); });
  };
  Narrow(
      request.entries, request.options,
      [&](size_t index) { return has_failed(*request.entries[index]); },
      request.choices);
  return std::any_of(request.choices.begin(), request.choices.end(), IsChosen)
             ? ""
             : "no selected test failed last time";
}

std::vector<std::string> FilesToWatch(const TreeRequest& request) {
  TreeRequest now = request;
  ReadEntries({}, now).IgnoreError();  // The run will say what is wrong.
  EntryTargets::Surroundings surroundings;
  surroundings.variables = os::AllVariables();
  surroundings.preset = now.preset;
  const EntryTargets maker(std::move(surroundings));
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
  if (options.reruns_failed && !request.is_as_ctest)
    flags->push_back({"--parallel_only_failed", "--rerun-failed"});
  const auto in_tree = [&](const std::string& flag, const std::string& path) {
    return flag +
           (std::filesystem::path(request.tree.folder()) / path).string();
  };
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

void AddTreeSettings(const TreeRequest& request,
                     const std::vector<std::string>& arguments,
                     Settings& settings) {
  const CtestOptions& options = request.options;
  const std::filesystem::path tree = request.tree.folder();
  settings.entry_names = NamesOfEntries(request.entries);
  if (!options.junit_file.empty()) settings.junit = tree / options.junit_file;

  std::vector<std::string> before;
  for (const auto& [name, value] : request.preset) {
    if (value) {
      before.push_back(absl::StrCat(name, "=", *value));
    } else {
      before.insert(before.begin(), {"-u", name});
    }
  }
  if (!before.empty()) before.insert(before.begin(), "env");
  std::vector<std::string>& words = settings.runner;
  words.insert(words.begin(), before.begin(), before.end());
  words.insert(words.end(), {"--test-dir", tree});
  for (const auto& [flag, value] :
       {std::pair("-C", &options.configuration),
        std::pair("--resource-spec-file", &options.resource_file),
        std::pair("-FA", &options.without_fixtures),
        std::pair("-FS", &options.without_set_ups),
        std::pair("-FC", &options.without_clean_ups)}) {
    if (!value->empty()) words.insert(words.end(), {flag, *value});
  }
  for (const auto& [name, value] : options.overwritten)
    words.insert(words.end(), {"--overwrite", absl::StrCat(name, "=", value)});
  if (!options.is_interactive)
    words.insert(words.end(), {"--interactive-debug-mode", "0"});
  if (options.has_timeout && settings.timeout.value != kNever)
    words.insert(
        words.end(),
        {"--timeout", absl::StrCat(ToSeconds(settings.timeout.value))});
  if (arguments.empty() && options.arguments.empty()) return;
  words.emplace_back("--");
  for (const auto* more : {&options.arguments, &arguments})
    words.insert(words.end(), more->begin(), more->end());
}

absl::StatusOr<std::string> ShowEntries(const TreeRequest& request) {
  // No range, and then single numbers.
  std::string chosen = "0,0,0,0";
  const std::vector<size_t> numbers = NumberEntries(request.choices);
  for (size_t index = 0; index < numbers.size(); ++index) {
    if (IsChosen(request.choices[index]))
      absl::StrAppend(&chosen, ",", numbers[index]);
  }
  const CtestOptions& options = request.options;
  std::vector<std::string> flags = {
      "-FA", ".",
      options.shown == Shown::kJson     ? "--show-only=json-v1"
      : options.shown == Shown::kLabels ? "--print-labels"
                                        : "-N"};
  if (options.is_verbose) flags.emplace_back("-V");
  if (options.names.empty() && !options.excluded_names.empty())
    flags.insert(flags.end(), {"-E", AsRegexArgument(options.excluded_names)});
  absl::StatusOr<std::string> text =
      request.tree.ctest().AskToShow(request.tree.custom(), flags, chosen);
  if (!text.ok()) return text;
  if (options.shown == Shown::kJson) return JsonIn(*std::move(text)) + "\n";
  // CTest has named the scratch folder, and our script has ended a line.
  RE2::Replace(&*text, RE2("(?s)^.*?Test project [^\n]*\n\n?", RE2::Latin1),
               "");
  return absl::StrCat("Test project ", PrintableLine(request.tree.ctest().tree),
                      "\n", Printable(*text));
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
