#include "gtest_parallel/os/machine.h"

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "gtest_parallel/os/temp_folder.h"

namespace gtest_parallel::internal::os {
namespace {

class Quota : public testing::Test {
 protected:
  void Write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = folder_.path() + "/" + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }
  std::optional<int> Read() const {
    return CgroupCpuQuota(folder_.path() + "/cgroup", folder_.path() + "/fs");
  }

 private:
  TempFolder folder_ = TempFolder::CreateUnique(TempRoot() + "/quota").value();
};

TEST_F(Quota, OfThreeCpusMeansThreeWorkers) {
  Write("cgroup", "0::/job\n");
  Write("fs/job/cpu.max", "300000 100000\n");
  EXPECT_EQ(Read(), 3);
}

TEST_F(Quota, OfAParentHoldsAndIsRoundedUp) {
  Write("cgroup", "0::/pod/job\n");
  Write("fs/pod/job/cpu.max", "max 100000\n");
  Write("fs/pod/cpu.max", "150000 100000\n");
  EXPECT_EQ(Read(), 2);
}

TEST_F(Quota, IsReadFromVersionOneToo) {
  Write("cgroup", "4:cpu,cpuacct:/job\n");
  Write("fs/cpu,cpuacct/job/cpu.cfs_quota_us", "300000\n");
  Write("fs/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(Read(), 3);
}

TEST_F(Quota, IsAbsentWhereNoneIsSet) {
  Write("cgroup", "0::/job\n");
  Write("fs/job/cpu.max", "max 100000\n");
  EXPECT_EQ(Read(), std::nullopt);
}

}  // namespace

}  // namespace gtest_parallel::internal::os
