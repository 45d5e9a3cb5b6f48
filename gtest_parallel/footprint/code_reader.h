// Sees which functions a process has run, and later whether a new build has
// changed any of them. Only gtest_parallel_run has one: see code/.

#ifndef GTEST_PARALLEL_FOOTPRINT_CODE_READER_H_
#define GTEST_PARALLEL_FOOTPRINT_CODE_READER_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/footprint/facts.h"
#include "gtest_parallel/os/function_marks.h"

namespace gtest_parallel::internal {

struct CodeSeen {
  std::vector<CodeUse> uses;
  // By a file's stamp: how many processes have loaded it and marked its
  // functions.
  std::map<std::string, size_t> loads;
};

class CodeReader : public os::FunctionWatcher {
 public:
  // Whether the functions of that program can be told apart.
  virtual bool CanRead(const std::string& program) = 0;
  // Whether it has a SetUpTestSuite for that suite.
  virtual bool HasSetUp(const std::string& program,
                        const std::string& suite) = 0;

  // For processes that have ended, in the order of their starts. See
  // Observation::Options for `runs_named_tests`.
  virtual void Add(
      const std::vector<std::shared_ptr<const os::FunctionMarks>>& marks,
      bool runs_named_tests, CodeSeen& seen) = 0;

  // The same use of the files as they are now, if nothing of it has changed.
  // Otherwise `changed` gains the names of some parts that have, if it can.
  virtual std::optional<CodeUse> Renew(const CodeUse& use,
                                       std::vector<std::string>& changed) = 0;
  // Renew looks at each file once, until this is called.
  virtual void Refresh() = 0;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_FOOTPRINT_CODE_READER_H_
