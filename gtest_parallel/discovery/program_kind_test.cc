#include "gtest_parallel/discovery/program_kind.h"

#include <filesystem>
#include <fstream>
#include <string>

#include "gtest/gtest.h"
#include "gtest_parallel/os/temp_folder.h"

namespace gtest_parallel::internal {
namespace {

class ProgramKindTest : public testing::Test {
 protected:
  const os::TempFolder folder_ =
      *os::TempFolder::CreateUnique(os::TempRoot() + "/kind");
  const std::string path_ = folder_.path() + "/program";
};

TEST_F(ProgramKindTest, AFileIsReadAgainOnceItHasChanged) {
  EXPECT_FALSE(KindOfProgram(path_).links_googletest);
  std::ofstream(path_) << "_ZN7testing8UnitTest3RunEv";
  EXPECT_TRUE(KindOfProgram(path_).links_googletest);
  std::ofstream(path_) << "#!/bin/sh\n_ZN7testing8UnitTest3RunEv";
  EXPECT_FALSE(KindOfProgram(path_).links_googletest);
}

#if defined(__linux__) && defined(__GLIBC__) && !defined(__powerpc__)
TEST_F(ProgramKindTest, WhatIsNotLoadedSaysNothing) {
  std::filesystem::copy_file("/bin/sh", path_);
  std::ofstream(path_, std::ios::app) << "_ZN7testing8UnitTest3RunEv";
  EXPECT_FALSE(KindOfProgram(path_).links_googletest);
  EXPECT_TRUE(KindOfProgram(path_).takes_library);
}

TEST_F(ProgramKindTest, ASetUidProgramTakesNoLibrary) {
  std::filesystem::copy_file("/bin/sh", path_);
  std::filesystem::permissions(path_, std::filesystem::perms::set_uid,
                               std::filesystem::perm_options::add);
  EXPECT_FALSE(KindOfProgram(path_).takes_library);
}
#endif

}  // namespace
}  // namespace gtest_parallel::internal
