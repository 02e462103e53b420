#include "host/machine.hpp"

#include <cmath>

#include "support/helpers.hpp"

namespace tandem {
namespace {

TEST(CpuQuota, IsTheTightestOfTheProcesssControlGroups) {
  const TestFolder root;
  EXPECT_TRUE(std::isinf(cpu_quota(root.path())));
  root.write("proc/self/cgroup", "0::/jobs/7\n");
  root.write("sys/fs/cgroup/jobs/7/cpu.max", "max 100000\n");
  EXPECT_TRUE(std::isinf(cpu_quota(root.path())));
  root.write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  EXPECT_EQ(cpu_quota(root.path()), 8);
  root.write("sys/fs/cgroup/jobs/cpu.max", "125000 50000\n");
  EXPECT_EQ(cpu_quota(root.path()), 2.5);
}

TEST(CpuQuota, IsReadFromVersionOneToo) {
  const TestFolder root;
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_TRUE(std::isinf(cpu_quota(root.path())));
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000\n");
  EXPECT_EQ(cpu_quota(root.path()), 3);
}

}  // namespace
}  // namespace tandem
