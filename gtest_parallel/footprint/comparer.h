// Holds footprints against the files as they are now.

#ifndef GTEST_PARALLEL_FOOTPRINT_COMPARER_H_
#define GTEST_PARALLEL_FOOTPRINT_COMPARER_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/footprint/code_reader.h"
#include "gtest_parallel/footprint/facts.h"
#include "gtest_parallel/footprint/file_states.h"

namespace gtest_parallel::internal {

struct FileChanges {
  std::vector<std::string> names;  // Of files and functions, for a user.
  std::string lost_output;         // One that is not as it was left.
  // Set if programs have changed, but nothing of them that it has used.
  std::optional<Footprint> renewed;
};

class Comparer {
 public:
  // `code` may be null.
  Comparer(FactStore& store, FileStates& states, CodeReader* code)
      : store_(store), states_(states), code_(code) {}

  // It looks at each file once, until Forget is called.
  FileChanges Compare(const Footprint& footprint);
  void Forget();

 private:
  struct ListNow {
    FileChanges changes;
    std::vector<std::string> rebuilt;  // Programs and libraries.
    const Facts* facts = nullptr;
  };

  struct UseNow {
    CodeUse recorded;
    std::optional<CodeUse> same;
    std::vector<std::string> changed;
  };

  const ListNow& Now(const Facts& facts);
  const UseNow& Now(const CodeUse& use);

  FactStore& store_;
  FileStates& states_;
  CodeReader* const code_;
  std::map<const Fact*, std::string> states_now_;
  std::map<const Facts*, ListNow> lists_now_;
  std::map<const std::string*, UseNow> uses_now_;  // By their differences.
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_FOOTPRINT_COMPARER_H_
