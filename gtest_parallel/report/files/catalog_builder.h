// Makes a catalog of tests that arrive by name, in any order.

#ifndef GTEST_PARALLEL_REPORT_FILES_CATALOG_BUILDER_H_
#define GTEST_PARALLEL_REPORT_FILES_CATALOG_BUILDER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/record.h"

namespace gtest_parallel::internal {

struct NamedTest {
  std::string binary;
  std::string suite;
  std::optional<std::string> type_param;
  std::string file;
  int64_t position = 0;  // Orders a binary's tests; ties keep their order.
  Test test;             // Its `suite` and `file` are not used.

  // GoogleTest lets two tests share a name, so this includes the position.
  std::string Identity() const;
};

NamedTest NameTest(const RunRecord& record, TestId id);

class CatalogBuilder {
 public:
  // Binaries keep this order. One that only tests name comes after them, and
  // of one whose name is taken only the start-up counts.
  void AddBinary(Binary binary);
  // The result stands for the test in TestResult::test, until Finish.
  TestId AddTest(NamedTest test);

  // Once: sets the record's catalog and positions, renumbers and sorts its
  // results, and gives each process its binary and each test its verdict.
  void Finish(RunRecord& record);

  // After Finish.
  std::optional<SuiteId> FindSuite(const std::string& binary,
                                   const std::string& suite) const;

 private:
  std::vector<Binary> binaries_;
  std::map<std::string, BinaryId> binary_ids_;
  std::vector<NamedTest> tests_;
  std::map<std::pair<std::string, std::string>, SuiteId> suite_ids_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_FILES_CATALOG_BUILDER_H_
