// No system call shows that a process reads a variable. So all count, but for
// those known to differ in each shell or CI job. One of these counts too if the
// command, or a file that was read, has its name.

#ifndef GTEST_PARALLEL_FOOTPRINT_VARIABLES_H_
#define GTEST_PARALLEL_FOOTPRINT_VARIABLES_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "gtest_parallel/footprint/facts.h"
#include "gtest_parallel/os/environment.h"

namespace gtest_parallel::internal {

class VariableFacts {
 public:
  // `words` are the command's. Only hashes of the values are kept.
  Facts Of(const os::Variables& variables,
           const std::vector<std::string>& words, const Facts& files,
           FactStore& store);

  // One that counts, and is not as in `facts`. Empty if there is none.
  static std::string FirstChanged(const os::Variables& variables,
                                  const Facts& facts);

 private:
  std::map<const Fact*, std::set<std::string>> names_in_files_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_FOOTPRINT_VARIABLES_H_
