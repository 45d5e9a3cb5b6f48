// A SQLite database for each worker process. It is created before the process
// starts, and removed after it ends, even by a crash, a timeout or Ctrl-C.

#include <sqlite3.h>

#include <filesystem>
#include <iostream>
#include <string>

#include "gtest/gtest.h"
#include "gtest_parallel/gtest_parallel.h"

namespace {

class Database {
 public:
  explicit Database(const std::string& path) {
    EXPECT_EQ(sqlite3_open(path.c_str(), &handle_), SQLITE_OK) << path;
  }
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() { sqlite3_close(handle_); }

  int Execute(const char* sql) {
    return sqlite3_exec(handle_, sql, nullptr, nullptr, nullptr);
  }
  int ChangedRows() { return sqlite3_changes(handle_); }

 private:
  sqlite3* handle_ = nullptr;
};

gtest_parallel::WorkerInputs Create(const gtest_parallel::WorkerInfo& worker) {
  // Not worker.id: a replacement has the same, and may be provisioned while
  // the database of the process that it replaces is being removed.
  const std::string path =
      std::filesystem::temp_directory_path() / ("bank-" + worker.uuid + ".db");
  EXPECT_EQ(Database(path).Execute(R"(
      CREATE TABLE accounts (owner TEXT PRIMARY KEY,
                             balance INTEGER CHECK (balance >= 0));
      INSERT INTO accounts VALUES ('savings', 100), ('rent', 0);)"),
            SQLITE_OK);
  std::cout << worker.id << " created " << path << "\n";
  return {{"database", path}};
}

void Remove(const gtest_parallel::WorkerInfo& worker) {
  const std::string& path = worker.inputs.at("database");
  EXPECT_TRUE(std::filesystem::remove(path));
  std::filesystem::remove(path + "-journal");  // A crash may leave one.
  std::cout << worker.id << " removed " << path << "\n";
}

[[maybe_unused]] const bool kCreates =
    gtest_parallel::OnWorkerProvision(Create);
[[maybe_unused]] const bool kRemoves = gtest_parallel::OnWorkerDown(Remove);

// Each test locks the whole database, so two workers could not share one.
// Closing it rolls the test's changes back.
class Bank : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(database_.Execute("BEGIN EXCLUSIVE"), SQLITE_OK);
  }

  Database& database() { return database_; }

 private:
  Database database_{gtest_parallel::WorkerInput("database")};
};

TEST_F(Bank, PaysInterestOnPositiveBalances) {
  EXPECT_EQ(database().Execute("UPDATE accounts SET balance = balance * 1.02 "
                               "WHERE balance > 0"),
            SQLITE_OK);
  EXPECT_EQ(database().ChangedRows(), 1);
}

TEST_F(Bank, RefusesAnOverdraft) {
  EXPECT_EQ(database().Execute("UPDATE accounts SET balance = balance - 50"),
            SQLITE_CONSTRAINT);
}

TEST_F(Bank, RefusesASecondAccountOfOneName) {
  EXPECT_EQ(database().Execute("INSERT INTO accounts VALUES ('rent', 5)"),
            SQLITE_CONSTRAINT);
}

TEST_F(Bank, ClosesAllAccounts) {
  EXPECT_EQ(database().Execute("DELETE FROM accounts"), SQLITE_OK);
  EXPECT_EQ(database().ChangedRows(), 2);
}

}  // namespace
