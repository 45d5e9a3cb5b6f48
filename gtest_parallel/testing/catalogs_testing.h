#ifndef GTEST_PARALLEL_TESTING_CATALOGS_TESTING_H_
#define GTEST_PARALLEL_TESTING_CATALOGS_TESTING_H_

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "gtest_parallel/model/catalog.h"

namespace gtest_parallel::internal {

using Strings = std::vector<std::string>;

// A folder that lasts as long as the object.
class Scratch {
 public:
  Scratch() : folder_(::testing::TempDir() + "/config_test.XXXXXX") {
    EXPECT_NE(mkdtemp(folder_.data()), nullptr);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string Path(const std::string& name) const {
    return folder_ + "/" + name;
  }

  // Returns the file's path.
  std::string Write(const std::string& name, const std::string& text) const {
    std::ofstream(Path(name), std::ios::binary) << text;
    return Path(name);
  }

 private:
  std::string folder_;
};

// Appends a binary with these tests, each given as "Suite.Name".
inline void AddBinary(Catalog& catalog, const std::string& name,
                      const Strings& tests, Abilities abilities = kLinked) {
  Binary& binary = catalog.binaries.emplace_back();
  binary.name = name;
  binary.path = "/build/" + name;
  binary.abilities = abilities;
  std::string last_suite;
  for (const std::string& test : tests) {
    const std::string suite = test.substr(0, test.find('.'));
    if (suite != last_suite) catalog.AddSuite(suite, std::nullopt);
    last_suite = suite;
    catalog.AddTest(test.substr(suite.size() + 1), "a.cc", 1);
  }
}

inline Catalog CatalogOf(const Strings& tests, Abilities abilities = kLinked) {
  Catalog catalog;
  AddBinary(catalog, "db_test", tests, abilities);
  return catalog;
}

inline ::testing::AssertionResult FailsWith(const absl::Status& status,
                                            const std::string& words) {
  if (!status.ok() && absl::StrContains(status.message(), words))
    return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "wanted an error with \"" << words << "\", got " << status;
}

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_TESTING_CATALOGS_TESTING_H_
