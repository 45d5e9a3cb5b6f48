#include "gtest_parallel/report/rerun.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

using Words = std::vector<std::string>;

void AddWords(const Words& more, Words& words) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string ShellLine(const Words& words) {
  return absl::StrJoin(words, " ",
                       [](std::string* out, const std::string& word) {
                         out->append(ShellWord(word));
                       });
}

// For CTest's -R.
std::string RegexOfName(const std::string& name) {
  std::string regex = "^";
  for (const char byte : name) {
    if (absl::StrContains("\\^$.[]|()*+?", byte)) regex += '\\';
    regex += byte;
  }
  return regex + "$";
}

// Whether it has made its program exit badly, with no help from us.
bool FailsUnaided(const Attempt& attempt) {
  if (attempt.outcome == Outcome::kCrashed)
    return attempt.exit.code != 0 &&
           !absl::StrContains(attempt.cause, "--parallel_max_output");
  return attempt.outcome == Outcome::kFailed &&
         (attempt.cause.empty() ||
          absl::StartsWith(attempt.cause, kExitedOpening));
}

bool EquipsProcesses(const Settings& settings) {
  for (const Rule& rule : settings.rules) {
    for (const auto& [key, value] : rule.keys) {
      if (key == "network") return true;
    }
  }
  return settings.resources.has_value();
}

class Rerun {
 public:
  Rerun(const RunRecord& record, const TestResult& result)
      : record_(record), result_(result) {}

  std::string Command() const {
    if (test_.entry) return OfEntry();
    if (binary_.path.empty()) return "";
    if (!NeedsUs() || !binary_.abilities.takes_filter) return Direct(Alone());
    // Our main takes our flags itself, and then applies the launcher too.
    const bool is_stock = binary_.abilities.is_stock;
    if (is_stock && settings_.runner.empty()) return Direct(Alone());
    Words words = is_stock ? settings_.runner : Words();
    words.push_back(binary_.path);
    if (!is_stock) AddWords(binary_.rerun_arguments, words);
    AddWords(Selection(), words);
    AddWords(settings_.judging_flags, words);
    if (is_stock && !binary_.rerun_arguments.empty()) {
      words.emplace_back("--");
      AddWords(binary_.rerun_arguments, words);
    }
    return ShellLine(words);
  }

 private:
  const Attempt* FirstFailure() const {
    for (const Attempt& attempt : result_.attempts) {
      if (attempt.outcome > Outcome::kSkipped) return &attempt;
    }
    return nullptr;
  }

  bool NeedsUs() const {
    const Attempt* const failure = FirstFailure();
    return failure == nullptr || !FailsUnaided(*failure) ||
           EquipsProcesses(settings_);
  }

  bool IsDiagnosed() const {
    return result_.diagnosis && !result_.diagnosis->rerun_flags.empty();
  }

  // The flags that have the test run, and no other.
  Words Selection() const {
    const Catalog& catalog = record_.catalog;
    const Words& given = binary_.rerun_arguments;
    constexpr const char* kRunDisabled = "--gtest_also_run_disabled_tests";
    Words words;
    if (IsDisabledName(catalog.SuiteOf(result_.test).name, test_.name) &&
        std::find(given.begin(), given.end(), kRunDisabled) == given.end())
      words.emplace_back(kRunDisabled);
    if (IsDiagnosed()) {
      AddWords(result_.diagnosis->rerun_flags, words);
      return words;
    }
    // A filter has no way to escape its own operators.
    words.push_back("--gtest_filter=" +
                    PatternOf(catalog.FullName(result_.test)));
    // A test may draw on the seed, or on what its earlier iterations have left.
    if (record_.shuffled && !test_.entry)
      AddWords({"--gtest_shuffle",
                absl::StrCat("--gtest_random_seed=", record_.seed)},
               words);
    if (result_.iteration > 0) {
      words.push_back(absl::StrCat("--gtest_repeat=", result_.iteration + 1));
      if (!binary_.abilities.is_stock) words.emplace_back("--parallel_jobs=1");
    }
    return words;
  }

  Words Alone() const {
    Words words = binary_.rerun_arguments;
    if (binary_.abilities.takes_filter && !test_.IsWholeEntry())
      AddWords(Selection(), words);
    return words;
  }

  // The program with each of these arguments in turn, up to one that fails.
  std::string Direct(const Words& arguments,
                     const Words* further = nullptr) const {
    if (binary_.path.empty()) return "";
    Words start;
    if (!binary_.environment.empty()) start.emplace_back("env");
    AddWords(binary_.environment, start);
    AddWords(binary_.launcher, start);
    start.push_back(binary_.path);
    const auto with = [&](const Words& more) {
      return absl::StrCat(ShellLine(start), more.empty() ? "" : " ",
                          ShellLine(more));
    };
    std::string command = with(arguments);
    if (further != nullptr) absl::StrAppend(&command, " && ", with(*further));
    if (binary_.folder.empty()) return command;
    return absl::StrCat("(cd ", ShellWord(binary_.folder), " && ", command,
                        ")");
  }

  std::string OfEntry() const {
    const Entry& entry = *test_.entry;
    // A report keeps no entry's command.
    if (!entry.properties || settings_.runner.empty()) return Direct(Alone());
    const Attempt* const failure = FirstFailure();
    const bool had_company = test_.way == Way::kInsideEntry && !IsDiagnosed() &&
                             (failure == nullptr || failure->tests_before > 0);
    const bool is_whole = test_.way == Way::kAsEntry || had_company;
    const Words& flags = settings_.judging_flags;
    const bool has_more_flags =
        std::any_of(flags.begin(), flags.end(), [](const std::string& flag) {
          return absl::StartsWith(flag, "--gtest_");
        });
    const auto program =
        std::find(entry.command.begin(), entry.command.end(), binary_.path);
    if (NeedsUs() || program == entry.command.end() || result_.iteration > 0 ||
        !entry.properties->fixtures_required.empty() ||
        !entry.properties->resource_groups.empty() || has_more_flags)
      return ThroughRunner(is_whole);
    const Words own(program + 1, entry.command.end());
    if (had_company) return Direct(Alone(), &own);
    return Direct(is_whole ? own : Alone());
  }

  std::string ThroughRunner(bool is_whole) const {
    Words more = {"-R", RegexOfName(test_.entry->name)};
    if (!is_whole) {
      AddWords(Selection(), more);
    } else if (record_.filter != "*") {
      more.push_back("--gtest_filter=" + record_.filter);
    }
    if (is_whole && result_.iteration > 0)
      AddWords({"--repeat", absl::StrCat("until-fail:", result_.iteration + 1)},
               more);
    AddWords(settings_.judging_flags, more);
    Words words = settings_.runner;
    words.insert(std::find(words.begin(), words.end(), "--"), more.begin(),
                 more.end());
    return ShellLine(words);
  }

  const RunRecord& record_;
  const TestResult& result_;
  const Settings& settings_ = record_.settings;
  const Test& test_ = record_.catalog.tests[result_.test];
  const Binary& binary_ = record_.catalog.BinaryOf(result_.test);
};

}  // namespace

std::string RerunCommand(const RunRecord& record, const TestResult& result) {
  return result.rerun.empty() ? Rerun(record, result).Command() : result.rerun;
}

}  // namespace gtest_parallel::internal
