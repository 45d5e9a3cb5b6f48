// A user's tests. The variable CRASH makes the one in the middle crash.

#include <csignal>
#include <cstdlib>

#include "gtest/gtest.h"

namespace {

TEST(First, RecordsWhatItSees) {
  const char* workers = std::getenv("GTEST_PARALLEL_WORKER_COUNT");
  RecordProperty("workers", workers == nullptr ? "" : workers);
}

TEST(Middle, MayCrash) {
  if (std::getenv("CRASH") != nullptr) std::raise(SIGSEGV);
}

TEST(Last, Passes) {}

}  // namespace
