// Which entries may share a start-up, and what users are told of how each
// program's processes start.

#ifndef GTEST_PARALLEL_COORDINATOR_STARTS_H_
#define GTEST_PARALLEL_COORDINATOR_STARTS_H_

#include <map>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "gtest_parallel/coordinator/event_loop.h"
#include "gtest_parallel/coordinator/job.h"
#include "gtest_parallel/coordinator/listing.h"
#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

// Gives one Starts to the targets whose entries would start in the same way.
class StartPlanner {
 public:
  explicit StartPlanner(Job& job) : job_(job) {}

  // Once the binary is in the catalog. Returns the command of one of its
  // entries that run by their own; null if it has none.
  const std::vector<std::string>* Add(Catalog& catalog, BinaryId binary);

 private:
  // The program, how many arguments it has, its folder and variables, the
  // entries whose work its start-up may need, and WILL_FAIL.
  using Key = std::tuple<std::string, size_t, std::string, os::Variables,
                         std::set<std::string>, std::vector<BinaryId>, bool>;

  std::string WhyNoLibrary(const Target& target,
                           const std::string& program) const;

  Job& job_;
  std::map<Key, std::shared_ptr<Starts>> groups_;
};

// For an explanation, where nothing runs: starts each program that would be
// forked, as far as its main, and then describes all in the job's catalog.
void TryStarts(Job& job, Listing& listing, EventLoop& loop);

// Enters in the catalog how each binary's processes have started.
// `not_forked` is as in RunRecord.
void DescribeStarts(const Job& job, const std::set<std::string>& not_forked,
                    Catalog& catalog);

// A line for each program of such a catalog, under a heading.
std::string ExplainStarts(const Catalog& catalog);

// Where starting programs afresh has cost a third of the run: which, and why.
// The record's catalog has been described.
std::string HintOnStarts(const Job& job, const RunRecord& record);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_COORDINATOR_STARTS_H_
