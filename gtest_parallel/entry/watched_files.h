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
class WatchedFiles {
 public:
  // `sources` is a folder, or empty if none are watched.
  explicit WatchedFiles(std::string sources) : sources_(std::move(sources)) {}

  // They stay watched: one that a failed build has removed will be back.
  void AddPrograms(const std::vector<std::string>& paths);

  // These look again, and return a file that has changed since the last look.
  std::optional<std::string> LookAtSources();
  std::optional<std::string> LookAtAll();

  // A program that has changed, and is not yet whole.
  std::optional<std::string> HalfWritten();

  // Readable when it is worth looking; may be -1.
  int descriptor() const { return watch_.descriptor(); }
  // How long to leave between looks at least, and at most, so that they take
  // next to no CPU.
  Duration LeastPause() const;
  Duration LongestPause() const;

  size_t size() const { return source_stamps_.size() + program_stamps_.size(); }

 private:
  using Stamps = std::map<std::string, std::string>;

  void Watch(const std::string& folder) { is_told_ &= watch_.Add(folder); }

  const std::string sources_;
  Stamps source_stamps_;
  Stamps program_stamps_;
  std::set<std::string> unsettled_;
  os::FolderWatch watch_;
  bool is_told_ = true;  // Of every change, as far as we know.
  Duration look_took_{};
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_ENTRY_WATCHED_FILES_H_
