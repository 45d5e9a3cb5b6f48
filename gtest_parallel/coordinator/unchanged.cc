#include "gtest_parallel/coordinator/unchanged.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/config/flags.h"
#include "gtest_parallel/history/history.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/os/changes.h"

namespace gtest_parallel::internal {
namespace {

std::string ProgramOf(const Target& target) {
  return os::AbsolutePath(std::filesystem::path(target.folder) / target.path);
}

std::string KeyOfPass(const Target& target, const Entry* entry) {
  if (entry == nullptr) return Hash().Add(ProgramOf(target)).Hex();
  return Hash()
      .Add(entry->name)
      .Add(entry->properties->working_directory)
      .Hex();
}

std::string StoreOf(const Job& job, const Target& target) {
  return HistoryFileOf(job.folder.empty() ? ProgramOf(target) : job.folder,
                       job.settings, job.variables);
}

// A watch goes back to the same tests, so there a filter's are the whole.
bool RunsAllItsTests(const Job& job) {
  return (job.flags.filter == "*" || job.settings.is_watched) &&
         !job.settings.only_failed;
}

std::string HashOfSettings(const Job& job) {
  const Settings& settings = job.settings;
  const GoogleTestFlags& flags = job.flags;
  Hash hash;
  hash.Add(settings.is_watched ? flags.filter : "*")
      .Add(absl::StrCat(flags.repeat, flags.shuffle ? " shuffled" : "",
                        flags.also_run_disabled ? " disabled" : ""))
      .Add(absl::StrCat(settings.timeout.value.count(), " ",
                        settings.timeout_scale.value, " ",
                        static_cast<int>(settings.isolation.value)));
  for (const Rule& rule : settings.rules) {
    hash.Add(rule.tests);
    for (const auto& [key, value] : rule.keys) hash.Add(key).Add(value);
  }
  for (const auto& [name, value] : job.variables) {
    const bool is_googletests = absl::StartsWith(name, "GTEST_") &&
                                !absl::StartsWith(name, "GTEST_PARALLEL_") &&
                                name != "GTEST_FILTER" &&
                                name != "GTEST_OUTPUT";
    if (is_googletests || absl::EndsWith(name, "SAN_OPTIONS"))
      hash.Add(name).Add(value);
  }
  return hash.Hex();
}

void AddCommand(const Target& target, const Entry* entry, Hash& hash) {
  const auto add = [&](const auto& words) {
    hash.Add(absl::StrCat(words.size()));
    for (const std::string& word : words) hash.Add(word);
  };
  hash.Add(os::AbsolutePath(target.folder.empty() ? "." : target.folder));
  add(target.launcher);
  add(target.gtest_flags);
  add(target.arguments);
  add(target.withheld);
  for (const auto& [name, value] : target.variables) hash.Add(name).Add(value);
  if (entry == nullptr) return;
  add(entry->labels);
  for (const auto& [name, value] : entry->properties->all)
    hash.Add(name).Add(value);
}

// Any other program may be an interpreter, whose script reads more than it is
// given.
bool IsTheProjects(const Job& job, const Target& target) {
  if (!job.folder.empty() &&
      absl::StartsWith(os::RealPath(ProgramOf(target)), job.folder + "/"))
    return true;
  const absl::StatusOr<Target> program = TargetAt(ProgramOf(target));
  return program.ok() && program->LinksGoogleTest();
}

struct Fate {
  const Target* target = nullptr;
  bool went_wrong = false;
  bool has_run = false;
  bool is_whole = true;
};

// Of each binary or entry of the run, by its key.
std::map<std::string, Fate> FatesOf(const Job& job, const RunRecord& record) {
  const Catalog& catalog = record.catalog;
  std::set<std::string> troubled;
  for (const RunError& error : record.errors) troubled.insert(error.binary);
  std::set<TestId> excused;
  for (const TestResult& result : record.results) {
    if (result.verdict == Verdict::kFlaky ||
        (result.verdict == Verdict::kXfailed && result.is_set_aside))
      excused.insert(result.test);
  }
  std::map<std::string, Fate> fates;
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    const Target& target = job.targets[binary];
    std::map<const Entry*, Fate*> own;
    const auto fate_of = [&](const Entry* entry) -> Fate& {
      Fate*& fate = own[entry];
      if (fate == nullptr) fate = &fates[KeyOfPass(target, entry)];
      fate->target = &target;
      fate->went_wrong |= troubled.count(catalog.binaries[binary].name) > 0;
      return *fate;
    };
    if (!target.policy.is_of_entries) fate_of(nullptr);
    for (auto [test, end] = catalog.TestsOf(binary); test < end; ++test) {
      const Test& listed = catalog.tests[test];
      if (target.policy.is_of_entries && !listed.entry) continue;
      Fate& fate = fate_of(listed.entry.get());
      const std::optional<Verdict> verdict = record.last_results[test].verdict;
      fate.has_run |= verdict.has_value();
      fate.is_whole &= verdict ? !record.last_results[test].exit_is_unchecked
                               : listed.selection != Selection::kSelected;
      fate.went_wrong |=
          verdict && (FailsRun(*verdict, true) || excused.count(test) > 0);
    }
  }
  return fates;
}

}  // namespace

std::shared_ptr<Unchanged> Unchanged::For(const Job& job,
                                          std::vector<std::string>& notes) {
  const Settings& settings = job.settings;
  if ((!settings.only_changed && !settings.is_watched) || settings.explain ||
      !settings.replay.empty() || !settings.debugger.value.empty())
    return nullptr;
  // Shards that each left out other tests would no longer add up to the whole.
  const bool is_shard = job.flags.shard.total > 1;
  if (is_shard || HistoryFileOf("", settings, job.variables).empty()) {
    notes.push_back(absl::StrCat(
        "nothing is left out as unchanged ",
        is_shard ? "in a shard" : "without a history (--parallel_history)"));
    return nullptr;
  }
  auto unchanged = std::make_shared<Unchanged>();
  unchanged->settings_ = HashOfSettings(job);
  return unchanged;
}

const std::pair<const std::string, FileDigest>* Unchanged::Digest(
    const std::string& path, Store& store) {
  const auto [found, is_new] = files_.try_emplace(path);
  FileDigest& file = found->second;
  const FileDigest& known = store.known.files[path];
  if (is_new) {
    const os::FileStamp stamp = os::StampOf(path).value_or(os::FileStamp());
    file = {stamp.text, stamp.text == known.stamp
                            ? known.digest
                            : DigestOf(path).value_or("")};
    if (stamp.is_fresh) fresh_files_.insert(path);
  }
  if (file.digest.empty()) return nullptr;
  if (file.stamp != known.stamp)
    store.news.files[path] = fresh_files_.count(path) > 0 ? FileDigest() : file;
  return &*found;
}

bool Unchanged::LeavesOut(const Job& job, const Target& target,
                          const Entry* entry) {
  const Inputs inputs = finder_.Find(
      target, entry == nullptr ? std::vector<std::string>()
                               : entry->properties->required_files);
  if (inputs.is_doubtful) return false;
  const std::string history_file = StoreOf(job, target);
  const auto [place, is_new] = stores_.try_emplace(history_file);
  Store& store = place->second;
  if (is_new) store.known = LoadPasses(history_file);

  Candidate candidate;
  Hash hash;
  AddCommand(target, entry, hash.Add(settings_));
  for (const auto* paths : {&inputs.code, &inputs.data}) {
    for (const std::string& path : *paths) {
      const auto* const file = Digest(path, store);
      if (file == nullptr) return false;
      hash.Add(path).Add(file->second.digest);
      candidate.files.push_back(&file->first);
    }
  }
  candidate.fingerprint = hash.Hex();

  const std::string key = KeyOfPass(target, entry);
  // A watch's round that is run again leaves out only what it did before.
  const std::pair<std::string, std::string> pass =
      absl::StrSplit(store.known.fingerprints[key], absl::MaxSplits(' ', 1));
  const std::string round =
      job.settings.is_watched ? os::ValueOf(job.variables, kRoundVariable) : "";
  if (job.settings.only_changed && pass.first == candidate.fingerprint &&
      (round.empty() || pass.second != round)) {
    left_out_.push_back(entry == nullptr ? os::BaseName(target.path)
                                         : entry->name);
    return true;
  }
  if (!round.empty()) absl::StrAppend(&candidate.fingerprint, " ", round);
  const auto [program, is_unknown] = is_projects_.try_emplace(target.path);
  if (is_unknown) program->second = IsTheProjects(job, target);
  if (program->second) candidates_[key] = std::move(candidate);
  return false;
}

// What was rebuilt meanwhile may not be what has passed.
bool Unchanged::IsAsBefore(const Candidate& candidate) {
  return std::all_of(
      candidate.files.begin(), candidate.files.end(),
      [&](const std::string* path) {
        const auto [known, is_new] = unaltered_.try_emplace(*path);
        if (is_new) {
          known->second = os::StampOf(*path).value_or(os::FileStamp()).text ==
                          files_[*path].stamp;
        }
        return known->second;
      });
}

void Unchanged::Save(const Job& job, const RunRecord& record) {
  const bool is_clean = record.status == RunStatus::kPassed &&
                        record.counts[Verdict::kFlaky] == 0 &&
                        record.counts[Verdict::kXfailed] == 0;
  if ((!job.unchanged && is_clean) ||
      HistoryFileOf("", job.settings, job.variables).empty())
    return;
  Unchanged none;
  Unchanged& self = job.unchanged ? *job.unchanged : none;
  // An interruption may have cut the checks at a process's exit short.
  const bool may_pass = RunsAllItsTests(job) && record.interrupted_by.empty() &&
                        record.repeat > 0;
  for (const auto& [key, fate] : FatesOf(job, record)) {
    const auto candidate = self.candidates_.find(key);
    const bool passes = may_pass && fate.is_whole &&
                        (fate.has_run || !fate.target->policy.is_of_entries) &&
                        candidate != self.candidates_.end() &&
                        self.IsAsBefore(candidate->second);
    if (!fate.went_wrong && !passes) continue;
    self.stores_[StoreOf(job, *fate.target)].news.fingerprints[key] =
        fate.went_wrong ? "" : candidate->second.fingerprint;
  }
  for (const auto& [history_file, store] : self.stores_)
    SavePasses(history_file, store.news).IgnoreError();
}

}  // namespace gtest_parallel::internal
