#ifndef GTEST_PARALLEL_FOOTPRINT_OBSERVATION_H_
#define GTEST_PARALLEL_FOOTPRINT_OBSERVATION_H_

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "gtest_parallel/footprint/facts.h"
#include "gtest_parallel/footprint/file_states.h"
#include "gtest_parallel/os/calls.h"

namespace gtest_parallel::internal {

// Makes a footprint's files of the calls of a binary's or an entry's processes.
// A path is looked at while its first call waits, so before any change.
class Observation final : public os::CallListener {
 public:
  // With `has_turns`, other entries may run between its processes.
  Observation(FileStates& states, bool has_turns)
      : states_(states), has_turns_(has_turns) {}

  // What lies in the run's own folder does not count.
  void Ignore(const std::string& folder);
  void Hear(const os::Call& call) override;

  // When one of its processes has ended: looks at what they have written.
  void Settle();
  // Whether it has run a set-uid program, which then gained no privileges.
  bool LackedPrivileges();
  bool WasInterrupted();
  // Sets what it knows of the footprint.
  void Describe(FactStore& store, Footprint& footprint);

 private:
  struct Path {
    std::optional<std::string> before;  // Absent if that did not matter.
    std::optional<std::string> names;
    std::optional<std::string> after;
    bool is_written = false;
  };

  bool IsIgnored(const std::string& path) const;
  void Escape(const std::string& why);
  std::string Look(const std::string& name);
  void NoteRead(const std::string& name);
  void NoteWritten(const std::string& name, os::Call::Kind kind);
  void NoteListed(const std::string& name);
  void NoteRun(const std::string& program);
  void NoteMoved(const std::string& from, const std::string& to);

  FileStates& states_;
  const bool has_turns_;

  std::mutex mutex_;
  std::set<std::string> ignored_;
  std::map<std::string, Path> paths_;
  std::set<std::string> addresses_;  // Where it listens.
  size_t started_ = 0;
  size_t observed_ = 0;
  std::string escape_;
  bool was_interrupted_ = false;
  bool needs_privileges_ = false;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_FOOTPRINT_OBSERVATION_H_
