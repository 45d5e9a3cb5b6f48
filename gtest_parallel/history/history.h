// Durations and last verdicts from earlier runs. They are only ever a hint.

#ifndef GTEST_PARALLEL_HISTORY_HISTORY_H_
#define GTEST_PARALLEL_HISTORY_HISTORY_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "gtest_parallel/history/format.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/policy.h"
#include "gtest_parallel/model/record.h"
#include "gtest_parallel/model/settings.h"
#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

// The file for the history of a binary or a build tree. Empty if none is kept.
std::string HistoryFileOf(const std::string& subject, const Settings& settings,
                          const os::Variables& variables);

// What has failed in a build tree.
struct PastFailures {
  std::set<std::string> entries;
  // A file from version 0.1 names no entries, only binaries and tests.
  std::set<std::string> binaries;
  std::set<std::string> tests;
};
// Absent if the file has no history of any binary.
std::optional<PastFailures> FailuresIn(const std::string& path);

// Its BinaryIds are those of the binaries that Load was given.
class History {
 public:
  // Never fails: a file that cannot be used is no history, and a note. The
  // binaries of a build `tree` share one file.
  static History Load(const std::vector<Binary>& binaries,
                      const Settings& settings, const os::Variables& variables,
                      const std::string& tree = "");

  // One that holds these, and is never saved. A lone binary may bear another
  // name there.
  static History Of(const std::vector<Binary>& binaries, BinaryHistories known);

  // A line for each file that exists but could not be used.
  const std::vector<std::string>& notes() const { return notes_; }

  bool CanBeSaved() const { return !files_.empty(); }

  // As in RunRecord, of the programs that have not changed since.
  const std::set<std::string>& not_forked() const { return not_forked_; }
  // Whether an earlier run of the binary is on record.
  bool Knows(BinaryId binary) const;

  Duration LongestTest(BinaryId binary) const;

  Hints HintsFor(const Catalog& catalog) const;
  // For one binary, which may have been listed since the others' were added.
  void AddHints(const Catalog& catalog, BinaryId binary, Hints& hints) const;

  // Merges the run into what the files hold by now, unless it tells nothing
  // new. A file that Load found to be newer or not ours is passed over.
  absl::Status Save(const RunRecord& record) const;

 private:
  struct File {
    std::string path;
    bool named_by_user = false;
    std::vector<BinaryId> binaries;
  };

  struct Known {
    std::string key;  // The binary's name in its file.
    std::optional<BinaryHistory> loaded;
  };

  void LoadFile(File file);
  absl::Status SaveFile(const File& file, const RunRecord& record) const;

  std::vector<File> files_;     // Those that we may write.
  std::vector<Known> entries_;  // By BinaryId.
  std::vector<std::string> notes_;
  std::set<std::string> failed_entries_;
  std::set<std::string> not_forked_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_HISTORY_HISTORY_H_
