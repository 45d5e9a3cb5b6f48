#ifndef GTEST_PARALLEL_COORDINATOR_UNCHANGED_H_
#define GTEST_PARALLEL_COORDINATOR_UNCHANGED_H_

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/discovery/inputs.h"
#include "gtest_parallel/history/passes.h"
#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// For --parallel_only_changed: finds the binaries or entries that passed whole,
// and are the same since.
class Unchanged {
 public:
  // Null if the job has no use for it; a note then says why, if it was asked
  // for.
  static std::shared_ptr<Unchanged> For(const Job& job,
                                        std::vector<std::string>& notes);

  // Whether to leave the binary out; or the entry, whose command it is.
  bool LeavesOut(const Job& job, const Target& target,
                 const Entry* entry = nullptr);

  const std::vector<std::string>& left_out() const { return left_out_; }

  // After any run, with or without the flag: what did not pass loses its pass.
  static void Save(const Job& job, const RunRecord& record);

 private:
  struct Store {
    Passes known;
    Passes news;
  };
  struct Candidate {
    std::string fingerprint;
    std::vector<const std::string*> files;  // Keys of `files_`.
  };

  // Null if the file cannot be read.
  const std::pair<const std::string, FileDigest>* Digest(
      const std::string& path, Store& store);
  bool IsAsBefore(const Candidate& candidate);

  std::string settings_;  // A hash of those that bear on a verdict.
  InputFinder finder_;
  std::map<std::string, FileDigest> files_;  // As this run has found them.
  std::set<std::string> fresh_files_;  // Their stamps are not to be trusted.
  std::map<std::string, bool> is_projects_;  // By program.
  std::map<std::string, bool> unaltered_;    // Of those, after the run.
  std::map<std::string, Store> stores_;      // By history file.
  std::map<std::string, Candidate> candidates_;
  std::vector<std::string> left_out_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_UNCHANGED_H_
