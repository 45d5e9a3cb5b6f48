#ifndef GTEST_PARALLEL_FOOTPRINT_OBSERVATION_H_
#define GTEST_PARALLEL_FOOTPRINT_OBSERVATION_H_

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/footprint/code_reader.h"
#include "gtest_parallel/footprint/facts.h"
#include "gtest_parallel/footprint/file_states.h"
#include "gtest_parallel/os/calls.h"

namespace gtest_parallel::internal {

// Makes a footprint's files and code of the calls of some processes.
// A path is looked at while its first call waits, so before any change.
class Observation final : public os::CallListener {
 public:
  struct Options {
    bool has_turns = false;  // Other entries may run between its processes.
    // If set, its processes mark their functions. Each must end, and be
    // settled, before the next begins.
    CodeReader* code = nullptr;
    // Its first program runs only tests that it is given by name, and has
    // shown elsewhere that it starts.
    bool runs_named_tests = false;
  };

  Observation(FileStates& states, Options options)
      : states_(states), options_(options) {}

  // What lies in the run's own folder does not count.
  void Ignore(const std::string& folder);
  void Hear(const os::Call& call) override;
  os::FunctionWatcher* function_watcher() override { return options_.code; }

  // When one of its processes has ended: looks at what they have written.
  void Settle();
  // Whether it has run a set-uid program, which then gained no privileges.
  bool LackedPrivileges();
  bool WasInterrupted();
  // Adds the paths that it has opened, and those that it has written.
  void AddPaths(std::set<std::string>& opened, std::set<std::string>& written);
  // Sets the files, the code, and what kept those from being known.
  void Describe(FactStore& store, Footprint& footprint);

 private:
  struct Path {
    std::optional<std::string> before;  // Absent if that did not matter.
    std::optional<std::string> names;
    std::optional<std::string> after;
    bool is_written = false;
    std::string stamp;  // Only where functions are marked.
    size_t openings = 0;
  };

  bool IsIgnored(const std::string& path) const;
  void Escape(const std::string& why);
  std::string Look(const std::string& name);
  void NoteRead(const std::string& name);
  void NoteOpened(const std::string& name);
  void NoteWritten(const std::string& name, os::Call::Kind kind);
  void NoteListed(const std::string& name);
  void NoteRun(const std::string& program);
  void NoteMoved(const std::string& from, const std::string& to);

  FileStates& states_;
  const Options options_;

  std::mutex mutex_;
  std::set<std::string> ignored_;
  std::map<std::string, Path> paths_;
  std::set<std::string> addresses_;  // Where it listens.
  std::vector<std::shared_ptr<const os::FunctionMarks>> marks_;  // Unsettled.
  CodeSeen code_;
  size_t started_ = 0;
  size_t observed_ = 0;
  std::string escape_;
  bool was_interrupted_ = false;
  bool needs_privileges_ = false;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_FOOTPRINT_OBSERVATION_H_
