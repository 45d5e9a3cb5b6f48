// One build of a program and its libraries: what its processes are to mark, and
// what their marks come to.
//
// Its table holds the key and the digest of each node that some process has
// used. The first process's come first, and a use is kept as the places in the
// table where it differs from that.

#ifndef GTEST_PARALLEL_CODE_BUILD_H_
#define GTEST_PARALLEL_CODE_BUILD_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gtest_parallel/code/program.h"
#include "gtest_parallel/code/registrations.h"
#include "gtest_parallel/footprint/code_reader.h"

namespace gtest_parallel::internal::code {

class Build final : public os::MarkOrders {
 public:
  Build(Program::Modules modules, uint64_t number);

  bool HasSites() const { return !sites.empty(); }

  // As in CodeReader. All the marks are of this build.
  void Add(const std::vector<const os::FunctionMarks*>& marks,
           bool runs_named_tests, CodeSeen& seen);
  std::optional<CodeUse> Renew(const CodeUse& use,
                               std::vector<std::string>& changed);

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  // How the table of an earlier build compares with this one.
  struct Comparison {
    std::vector<NodeId> nodes;  // By place, or kNone if it has gone.
    std::vector<uint32_t> changed_places;
    std::vector<const Registration*> changed_files;
    PartSet usual;  // Of nodes.
  };

  const Comparison& ComparisonWith(const std::shared_ptr<const CodeTable>& old);
  uint32_t PlaceOf(NodeId id);
  CodeUse Keep(const PartSet& nodes);

  Program program_;
  const Registrations registrations_;
  os::MarkPlan plan_;
  std::vector<std::vector<NodeId>> marked_;  // By marked module and site.

  std::shared_ptr<CodeTable> table_;  // Once it has a use.
  PartSet usual_;
  std::vector<uint32_t> places_;  // By node.
  std::map<std::shared_ptr<const CodeTable>, Comparison> comparisons_;
  std::map<NodeId, std::string> names_;
};

}  // namespace gtest_parallel::internal::code

#endif  // GTEST_PARALLEL_CODE_BUILD_H_
