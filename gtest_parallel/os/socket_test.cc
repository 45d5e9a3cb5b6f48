#include "gtest_parallel/os/socket.h"

#include <cstddef>
#include <string>

#include "gtest/gtest.h"

namespace gtest_parallel::internal::os {
namespace {

TEST(SendWhatFits, KeepsTheRestForAPeerThatIsNotReading) {
  constexpr size_t kSize = size_t{1} << 24U;
  const auto [ours, theirs] = SocketPair().value();
  std::string unsent(kSize, 'x');
  SendWhatFits(ours, unsent);
  SendWhatFits(ours, unsent);
  ASSERT_FALSE(unsent.empty());

  std::string arrived;
  while (Receive(theirs, Wait::kNo, arrived) == Received::kBytes)
    SendWhatFits(ours, unsent);
  EXPECT_EQ(arrived.size(), kSize);
}

}  // namespace
}  // namespace gtest_parallel::internal::os
