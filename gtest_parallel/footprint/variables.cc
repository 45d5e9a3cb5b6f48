#include "gtest_parallel/footprint/variables.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "gtest_parallel/footprint/file_states.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/program.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

const RE2& OfShellOrJob() {
  static const auto& names = *new RE2(
      "((?:GITHUB|RUNNER|ACTIONS|CI|GITLAB|BUILDKITE|CIRCLE|TRAVIS|JENKINS"
      "|BUILD|JOB|AGENT|SYSTEM|SSH|XDG_SESSION|ITERM|GNOME_TERMINAL|KITTY"
      "|KONSOLE|VSCODE|TMUX)_[A-Z0-9_]+"
      "|NODE_NAME|EXECUTOR_NUMBER|HOSTNAME|INVOCATION_ID|JOURNAL_STREAM"
      "|SYSTEMD_EXEC_PID|DBUS_SESSION_BUS_ADDRESS|WINDOWID|TMUX|STY"
      "|TERM_SESSION_ID|WT_SESSION|WSL_INTEROP|GPG_TTY|COLUMNS|LINES|PWD"
      "|MAKEFLAGS|MFLAGS|MAKELEVEL)",
      RE2::Latin1);
  return names;
}

// A shell sets the first three for itself. The others are ours to read, so our
// main has their names.
bool NeverCounts(const std::string& name) {
  static const auto& names = *new RE2(
      R"(_|SHLVL|OLDPWD|GITHUB_STEP_SUMMARY|GTEST_PARALLEL_\w+)", RE2::Latin1);
  return RE2::FullMatch(name, names);
}

bool AlwaysCounts(const std::string& name) {
  return !NeverCounts(name) && !RE2::FullMatch(name, OfShellOrJob());
}

std::string StateOfVariable(const os::Variables& variables,
                            const std::string& name) {
  const auto variable = variables.find(name);
  return variable == variables.end() ? "" : Hash().Add(variable->second).Hex();
}

void AddNamesIn(const std::string& text, std::set<std::string>& names) {
  re2::StringPiece rest(text);
  for (std::string name; RE2::FindAndConsume(&rest, OfShellOrJob(), &name);)
    names.insert(name);
}

std::set<std::string> NamesInFile(const std::string& path) {
  constexpr uint64_t kOverlap = 256;
  constexpr uint64_t kMostBytes = 1024 * kMiB;
  std::set<std::string> names;
  const os::LogFile file = OpenIfRegular(path);
  // A program keeps such names among its constants.
  auto stretches = os::HeaderOf(file).value_or(os::ProgramHeader()).constants;
  if (stretches.empty()) stretches = {{0, std::min(file.Size(), kMostBytes)}};
  for (const auto& [begin, end] : stretches) {
    for (uint64_t at = begin; at < end; at += kMiB)
      AddNamesIn(file.Read(at, std::min(end, at + kMiB + kOverlap)), names);
  }
  return names;
}

}  // namespace

Facts VariableFacts::Of(const os::Variables& variables,
                        const std::vector<std::string>& words,
                        const Facts& files, FactStore& store) {
  std::set<std::string> names;
  for (const std::string& word : words) AddNamesIn(word, names);
  for (const Fact* file : files) {
    const auto [known, is_new] = names_in_files_.try_emplace(file);
    // A shell or the C library names many that it does nothing with.
    if (is_new &&
        (file->kind == Fact::Kind::kRead ||
         file->kind == Fact::Kind::kLoaded) &&
        !IsOfTheSystem(file->name))
      known->second = NamesInFile(file->name);
    names.insert(known->second.begin(), known->second.end());
  }
  for (const auto& [name, value] : variables) {
    if (AlwaysCounts(name)) names.insert(name);
  }
  Facts facts;
  for (const std::string& name : names) {
    if (!NeverCounts(name))
      facts.push_back(store.Keep(
          Fact{Fact::Kind::kVariable, name, StateOfVariable(variables, name)}));
  }
  return facts;
}

std::string VariableFacts::FirstChanged(const os::Variables& variables,
                                        const Facts& facts) {
  std::set<absl::string_view> known;
  for (const Fact* fact : facts) {
    if (StateOfVariable(variables, fact->name) != fact->state)
      return fact->name;
    known.insert(fact->name);
  }
  for (const auto& [name, value] : variables) {
    if (known.count(name) == 0 && AlwaysCounts(name)) return name;
  }
  return "";
}

}  // namespace gtest_parallel::internal
