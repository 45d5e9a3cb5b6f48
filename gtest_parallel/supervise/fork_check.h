// Finds out whether an entry has failed only because it was forked. A start-up
// may store what no one can see it store: a process id, a seed, the time.
//
// This must not be a second chance. So the entry has to fail at least three
// times in forks and pass three times afresh, in a fixed order that no test
// with a simple rhythm follows. At the first result out of that order, the
// failure stands. A test that fails by chance gets through in less than 5% of
// its failures, whatever its odds are.
//
// That holds too where the chance lies in a seed that the start-up has drawn,
// and all forks of one template go the same way: a new template must also show
// the failure. It may do so at its first fork, as for a stored process id. Or
// it may need an earlier fork, or the first template's age, as for a stored
// seed or time.

#ifndef GTEST_PARALLEL_SUPERVISE_FORK_CHECK_H_
#define GTEST_PARALLEL_SUPERVISE_FORK_CHECK_H_

#include <cstddef>
#include <cstdint>

namespace gtest_parallel::internal {

class ForkCheck {
 public:
  enum class Step : uint8_t {
    kAfresh,
    kForkNewTemplate,
    kForkFirstTemplate,  // The one whose fork has failed.
    kForkAgedTemplate,   // The new one again, once it is as old as that was.
  };

  enum class Finding : uint8_t {
    kNotYet,
    kFailureStands,
    // So it does, but all forks of the first template fail, and nothing else.
    kOneStartUpFails,
    kForkIsToBlame,
  };

  // How to run the entry next, after the failure that has begun the check.
  Step Next() const;
  Finding Note(bool has_failed);

 private:
  size_t done_ = 0;
  bool needs_older_template_ = false;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_FORK_CHECK_H_
