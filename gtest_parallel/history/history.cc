#include "gtest_parallel/history/history.h"

#include <algorithm>
#include <filesystem>
#include <ostream>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/history/update.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

// Empty where history is off by default.
std::string CacheFolder(const os::Variables& variables) {
  if (os::IsUnderBazel(variables)) return "";
  // The XDG specification has a relative path ignored.
  const std::string cache = os::ValueOf(variables, "XDG_CACHE_HOME");
  if (absl::StartsWith(cache, "/")) return cache + "/gtest_parallel";
  const std::string home = os::ValueOf(variables, "HOME");
  return home.empty() ? "" : home + "/.cache/gtest_parallel";
}

// Binary::name will not do: it depends on which other binaries are in the run.
std::string DefaultFileName(const std::string& subject) {
  constexpr size_t kLongestStem = 64;
  const std::filesystem::path path = os::AbsolutePath(subject);
  return absl::StrCat(ValidUtf8(os::BaseName(subject).substr(0, kLongestStem)),
                      "-", Hash().Add(path.lexically_normal().string()).Hex(),
                      ".json");
}

// An error means that the file must be left as it is.
absl::StatusOr<ParsedHistory> Read(const std::string& path,
                                   bool named_by_user) {
  using State = ParsedHistory::State;
  const absl::StatusOr<std::string> text = os::ReadFile(path, kMaxHistoryBytes);
  if (!text.ok()) {
    if (!os::Exists(path)) return ParsedHistory();
    return text.status();
  }
  ParsedHistory parsed = ParseHistory(*text);
  if (parsed.state == State::kNewer) {
    return absl::FailedPreconditionError(
        PrintableLine(path) + " is from a newer version of gtest_parallel");
  }
  if (parsed.state == State::kForeign && named_by_user) {
    return absl::FailedPreconditionError(PrintableLine(path) +
                                         " is not a history file");
  }
  return parsed;
}

PastFailures FailuresOf(const BinaryHistories& binaries) {
  PastFailures failures;
  for (const auto& [name, binary] : binaries) {
    for (const auto& [suite_name, suite] : binary) {
      for (const auto& [test_name, test] : suite.tests) {
        if (!test.entry.empty()) failures.entries.insert(test.entry);
        if (!test.entry.empty() || !test.failed) continue;
        failures.binaries.insert(name);
        failures.tests.insert(absl::StrCat(suite_name, ".", test_name));
      }
    }
  }
  return failures;
}

// Quick tests are not listed, and count for nothing here.
Duration TimeOfAll(const BinaryHistory& binary) {
  Duration time{};
  for (const auto& [name, suite] : binary) {
    time = Later(time, suite.overhead.value_or(Duration()));
    for (const auto& [test_name, test] : suite.tests)
      time = Later(time, test.elapsed.value_or(Duration()));
  }
  return time;
}

void AddSuiteHints(const Catalog& catalog, SuiteId id,
                   const SuiteHistory& known, Hints& hints) {
  const Suite& suite = catalog.suites[id];
  hints.suite_overheads[id] = known.overhead;
  for (TestId test = suite.first; test < suite.first + suite.size; ++test) {
    const TestHistory* listed =
        FindEntry(known.tests, KeyOf(catalog.tests[test]));
    hints.durations[test] =
        listed == nullptr ? known.quick_mean : listed->elapsed;
    hints.failed[test] = listed != nullptr && listed->failed;
  }
}

}  // namespace

std::string HistoryFileOf(const std::string& subject, const Settings& settings,
                          const os::Variables& variables) {
  if (!settings.history.empty())
    return settings.history == "off" ? "" : settings.history;
  const std::string folder = CacheFolder(variables);
  return folder.empty() ? ""
                        : absl::StrCat(folder, "/", DefaultFileName(subject));
}

std::optional<PastFailures> FailuresIn(const std::string& path) {
  const absl::StatusOr<ParsedHistory> parsed = Read(path, false);
  if (!parsed.ok() || parsed->binaries.empty()) return std::nullopt;
  return FailuresOf(parsed->binaries);
}

History History::Load(const std::vector<Binary>& binaries,
                      const Settings& settings, const os::Variables& variables,
                      const std::string& tree) {
  History history;
  history.entries_.resize(binaries.size());
  if (HistoryFileOf(tree, settings, variables).empty()) return history;
  const bool is_named = !settings.history.empty();
  if (is_named || !tree.empty()) {
    File file = {HistoryFileOf(tree, settings, variables), is_named, {}};
    for (BinaryId id = 0; id < binaries.size(); ++id) {
      history.entries_[id].key = PrintableLine(binaries[id].name);
      file.binaries.push_back(id);
    }
    history.LoadFile(std::move(file));
    return history;
  }
  for (BinaryId id = 0; id < binaries.size(); ++id) {
    const Binary& binary = binaries[id];
    history.entries_[id].key = PrintableLine(os::BaseName(binary.path));
    history.LoadFile(
        {HistoryFileOf(binary.path, settings, variables), false, {id}});
  }
  return history;
}

History History::Of(const std::vector<Binary>& binaries,
                    BinaryHistories known) {
  History history;
  const bool is_lone = binaries.size() == 1 && known.size() == 1;
  for (const Binary& binary : binaries) {
    Known& entry = history.entries_.emplace_back();
    const auto found =
        is_lone ? known.begin() : known.find(PrintableLine(binary.name));
    if (found != known.end()) entry.loaded = std::move(found->second);
  }
  return history;
}

void History::LoadFile(File file) {
  absl::StatusOr<ParsedHistory> parsed = Read(file.path, file.named_by_user);
  if (!parsed.ok()) {
    notes_.push_back(absl::StrCat(
        "no history is used or kept: ", parsed.status().message(),
        "; remove the file, or name another with --parallel_history"));
    return;
  }
  if (parsed->state != ParsedHistory::State::kSound) {
    notes_.push_back(absl::StrCat("the history in ", PrintableLine(file.path),
                                  " is damaged; this run starts it afresh"));
  }
  for (const auto& [path, identity] : parsed->not_forked) {
    if (os::FileIdentity(path) == identity) not_forked_.insert(path);
  }
  failed_entries_ = FailuresOf(parsed->binaries).entries;
  for (const BinaryId binary : file.binaries) {
    Known& entry = entries_[binary];
    if (auto node = parsed->binaries.extract(entry.key))
      entry.loaded = std::move(node.mapped());
  }
  files_.push_back(std::move(file));
}

bool History::Knows(BinaryId binary) const {
  return binary < entries_.size() && entries_[binary].loaded.has_value();
}

Duration History::LongestTest(BinaryId binary) const {
  Duration longest{};
  if (!Knows(binary)) return longest;
  for (const auto& [suite_name, suite] : *entries_[binary].loaded) {
    for (const auto& [name, test] : suite.tests)
      longest = std::max(longest, test.elapsed.value_or(Duration()));
  }
  return longest;
}

Hints History::HintsFor(const Catalog& catalog) const {
  Hints hints;
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary)
    AddHints(catalog, binary, hints);
  return hints;
}

void History::AddHints(const Catalog& catalog, BinaryId binary,
                       Hints& hints) const {
  if (!Knows(binary) && hints.start_ups.empty()) return;
  hints.durations.resize(catalog.tests.size());
  hints.failed.resize(catalog.tests.size());
  hints.suite_overheads.resize(catalog.suites.size());
  hints.start_ups.resize(catalog.binaries.size());
  if (!Knows(binary)) return;
  const BinaryHistory& loaded = *entries_[binary].loaded;
  if (const SuiteHistory* start = FindEntry(loaded, kStartUpKey))
    hints.start_ups[binary] = start->overhead;
  for (auto [id, end] = catalog.SuitesOf(binary); id < end; ++id) {
    const Suite& suite = catalog.suites[id];
    if (const SuiteHistory* known = FindEntry(loaded, suite.name)) {
      AddSuiteHints(catalog, id, *known, hints);
    } else if (suite.size > 0 && catalog.IsWholeEntry(suite.first)) {
      // It is known by the tests that were heard inside it.
      hints.durations[suite.first] = TimeOfAll(loaded);
    }
  }
}

absl::Status History::Save(const RunRecord& record) const {
  absl::Status status;
  for (const File& file : files_) status.Update(SaveFile(file, record));
  return status;
}

absl::Status History::SaveFile(const File& file,
                               const RunRecord& record) const {
  const auto has_news = [&](BinaryId binary) {
    const std::optional<BinaryHistory>& loaded = entries_[binary].loaded;
    return LearnedAbout(record, binary) &&
           (!loaded.has_value() ||
            DiffersMaterially(*loaded, Updated(*loaded, record, binary),
                              record.counts.selected));
  };
  const std::set<std::string> ran = EntriesThatRanWhole(record);
  const auto has_run = [&](const std::string& name) {
    return ran.count(name) > 0;
  };
  if (record.not_forked == not_forked_ &&
      std::none_of(file.binaries.begin(), file.binaries.end(), has_news) &&
      std::none_of(failed_entries_.begin(), failed_entries_.end(), has_run))
    return absl::OkStatus();

  // Another run may have saved since Load, or be saving now.
  const absl::StatusOr<os::Descriptor> lock = os::LockFolderOf(file.path);
  if (!lock.ok()) return lock.status();
  absl::StatusOr<ParsedHistory> current = Read(file.path, file.named_by_user);
  if (!current.ok()) return current.status();
  ForgetFailures(ran, current->binaries);
  for (const BinaryId binary : file.binaries) {
    if (!LearnedAbout(record, binary)) continue;
    BinaryHistory& kept = current->binaries[entries_[binary].key];
    kept = Updated(kept, record, binary);
  }
  for (const std::string& path : record.not_forked) {
    if (not_forked_.count(path) == 0)
      current->not_forked[path] = os::FileIdentity(path).value_or("");
  }
  const std::string text =
      FormatHistory(current->binaries, current->not_forked);
  if (text.size() > kMaxHistoryBytes) {
    return absl::OutOfRangeError(
        absl::StrCat(PrintableLine(file.path), " would grow past ",
                     kMaxHistoryBytes / kMiB, " MiB, and is left as it is"));
  }
  return os::WriteAtomically(file.path, os::Access::kOwnerOnly,
                             [&](std::ostream& out) { out << text; });
}

}  // namespace gtest_parallel::internal
