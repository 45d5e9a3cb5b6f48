#include <chrono>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "gtest_parallel/drivers/stock/json_results.h"
#include "gtest_parallel/drivers/stock/stream.h"
#include "gtest_parallel/model/limits.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(Stream, TakesANameToTheEndOfItsLineAndUnescapesAMessageOnce) {
  StreamReader reader;
  reader.Inbox() +=
      "event=TestStart&name=a&b=%0A\nevent=TestPartResult&file=a%26b&line=-1&"
      "mess";
  EXPECT_EQ(reader.Next().value().value().name, "a&b=%0A");
  EXPECT_FALSE(reader.Next().value());
  reader.Inbox() += "age=x%0A%250A\n";
  const StreamEvent part = reader.Next().value().value();
  EXPECT_EQ(part.place, "a&b");
  EXPECT_EQ(part.message, "x\n%0A");
}

TEST(Stream, HasATestsTimeUnlessItsClockWentBack) {
  StreamReader reader;
  reader.Inbox() +=
      "event=TestEnd&passed=1&elapsed_time=12ms\n"
      "event=TestEnd&passed=1&elapsed_time=-12ms\n";
  EXPECT_EQ(reader.Next().value().value().elapsed,
            std::chrono::milliseconds(12));
  const StreamEvent backwards = reader.Next().value().value();
  EXPECT_TRUE(backwards.passed);
  EXPECT_FALSE(backwards.elapsed);
}

TEST(Stream, RefusesWhatIsNoEventAndALineWithoutEnd) {
  StreamReader stranger;
  stranger.Inbox() += "GET / HTTP/1.1\n";
  EXPECT_FALSE(stranger.Next().ok());
  StreamReader endless;
  endless.Inbox().append(kMaxFrameBytes + 1, 'x');
  EXPECT_FALSE(endless.Next().ok());
}

TEST(Listing, KeepsTheBytesOfANameWhetherEscapedOrNot) {
  const Catalog catalog =
      ParseListing(
          R"({"testsuites": [{"name": "Empty", "testsuite": []}, {"name": "S", "testsuite": [)"
          R"({"name": "\u00C3\u00A9", "type_param": "int"}, {"name": ")"
          "\xC3\xA9\xFF"
          R"("}]}]})")
          .value();
  ASSERT_EQ(catalog.suites.size(), 1U);
  EXPECT_EQ(catalog.suites[0].type_param, "int");
  EXPECT_EQ(catalog.FullName(0), "S.\xC3\xA9");
  EXPECT_EQ(catalog.FullName(1), "S.\xC3\xA9\xFF");
}

TEST(Listing, ThatIsCutShortOrHasNoSuitesFieldIsRefused) {
  EXPECT_FALSE(ParseListing(R"({"testsuites": [)").ok());
  EXPECT_FALSE(ParseListing("{}").ok());
}

TEST(BatchReport, TellsASkipFromAFailureThatAlsoSkipped) {
  const BatchReport report =
      ParseBatchReport(R"({"testsuites": [{"name": "S", "testsuite": [
      {"name": "Skips", "status": "RUN", "result": "SKIPPED", "owner": "db", "area": "io"},
      {"name": "Fails", "status": "RUN", "result": "SKIPPED", "failures": [{}]},
      {"name": "Off", "status": "NOTRUN"}]}]})")
          .value();
  ASSERT_EQ(report.tests.size(), 2U);
  EXPECT_TRUE(report.tests.find("S.Skips")->second.skipped);
  EXPECT_THAT(report.tests.find("S.Skips")->second.properties,
              ElementsAre(Pair("owner", "db"), Pair("area", "io")));
  EXPECT_FALSE(report.tests.find("S.Fails")->second.skipped);
}

}  // namespace

}  // namespace gtest_parallel::internal
