#ifndef GTEST_PARALLEL_ENTRY_WATCHED_FILES_H_
#define GTEST_PARALLEL_ENTRY_WATCHED_FILES_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/model/time.h"
#include "gtest_parallel/os/changes.h"

namespace gtest_parallel::internal {

// The sources and the programs of a watch, and how they were last seen.
//
// A source has changed only if its bytes have. Nothing tells who wrote them, so
// a source that changes during round after round is taken for an output of the
// build or of a test, for as long as it goes on doing so.
class WatchedFiles {
 public:
  // Both are folders, and may be empty. With no `sources`, only data files
  // count as such.
  WatchedFiles(std::string sources, std::string build_tree)
      : sources_(std::move(sources)), build_tree_(std::move(build_tree)) {}

  // Adds the sources in other folders that the tree's build files name.
  void AddInputsOfBuild();
  // Of files that tests have read, adds those that are not built.
  void AddData(const std::vector<std::string>& paths);
  // They stay watched: one that a failed build has removed will be back.
  void AddPrograms(const std::vector<std::string>& paths);

  // These look again, and return a file that has changed since the last look.
  std::optional<std::string> LookAtSources();
  std::optional<std::string> LookAtPrograms();
  std::optional<std::string> LookAtAll();

  void BeginRound();
  // For a round that no change has cut short. Returns what it took for outputs.
  std::set<std::string> FinishRound();

  // A program that has changed, and is not yet whole.
  std::optional<std::string> HalfWritten();

  // Readable when it is worth looking; may be -1.
  int descriptor() const { return watch_.descriptor(); }
  // How long to leave between looks at least, and at most, so that they take
  // next to no CPU.
  Duration LeastPause() const;
  Duration LongestPause() const;

  size_t size() const { return seen_.size() + program_stamps_.size(); }

 private:
  using Stamps = std::map<std::string, std::string>;

  struct Source {
    std::string stamp;
    size_t digest = 0;
  };

  void Watch(const std::string& folder) { is_told_ &= watch_.Add(folder); }
  void AddOutside(const std::string& name);
  std::set<std::string> FindSources();
  // Takes note of a change. False if it is an output's.
  bool IsEdit(const std::string& name);

  const std::string sources_;
  const std::string build_tree_;
  std::map<std::string, Source> seen_;
  std::set<std::string> outside_;
  Stamps build_file_stamps_;
  // False from a round's finish until the next begins.
  bool is_in_round_ = true;
  std::set<std::string> changed_in_round_;
  // How many rounds in a row each source has changed in.
  std::map<std::string, int> streaks_;
  Stamps program_stamps_;
  std::set<std::string> unsettled_;
  os::FolderWatch watch_;
  bool is_told_ = true;  // Of every change, as far as we know.
  Duration look_took_{};
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_ENTRY_WATCHED_FILES_H_
