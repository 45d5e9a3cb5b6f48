#ifndef GTEST_PARALLEL_DISCOVERY_INPUTS_H_
#define GTEST_PARALLEL_DISCOVERY_INPUTS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/discovery/target.h"

namespace gtest_parallel::internal {

// The files that a target's command is seen to depend on, from the root.
struct Inputs {
  // Its program, any that it names, and the shared libraries that these load.
  std::vector<std::string> code;
  std::vector<std::string> data;  // The other files that it names.
  // It is a script, names a folder, or has libraries that cannot be told.
  bool is_doubtful = false;
};

// It asks about each file once.
class InputFinder {
 public:
  // `more` are further paths that count as named.
  Inputs Find(const Target& target, const std::vector<std::string>& more = {});

 private:
  struct File {
    bool is_regular = false;
    bool is_folder = false;
    std::optional<std::string> loader;  // Absent unless it is compiled code.
  };

  const File& FileAt(const std::string& path);
  void AddLibraries(const std::string& program, const std::string& loader,
                    const Target& target, Inputs& inputs);

  std::map<std::string, File> files_;
  // By program, folder and the target's variables for the loader.
  std::map<std::vector<std::string>, std::optional<std::vector<std::string>>>
      libraries_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DISCOVERY_INPUTS_H_
