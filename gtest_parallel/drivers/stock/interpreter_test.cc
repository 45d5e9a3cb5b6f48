#include "gtest_parallel/drivers/stock/interpreter.h"

#include <chrono>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

using Kind = StreamEvent::Kind;

// A batch of the tests S.T0, S.T1 and so on, whose suite has started.
class Batch {
 public:
  explicit Batch(TestId size) {
    catalog_.binaries.emplace_back();
    catalog_.AddSuite("S", std::nullopt);
    Lease lease;
    for (TestId test = 0; test < size; ++test) {
      catalog_.AddTest(absl::StrCat("T", test), "", 0);
      lease.tests.push_back(test);
    }
    interpreter_.emplace(
        Interpreter::Sources{
            catalog_, log_, [](bool /*needed*/) { return std::nullopt; },
            [this](const Event& event, const Excerpt& output) {
              if (const auto* left = std::get_if<TestLeft>(&event))
                left_.push_back(*left);
              if (IsAnyOf<PartRecorded, TestFinished>(event))
                tests_output_ += output.head;
            }},
        lease);
    Send(Kind::kSuiteStart, "S");
  }

  void Pass(TestId test, bool is_printed) {
    const std::string name = absl::StrCat("T", test);
    const std::string lines = absl::StrCat(
        "[ RUN      ] S.", name, "\n[       OK ] S.", name, " (7 ms)\n");
    if (is_printed) Print(lines);
    Send(Kind::kTestStart, name);
    Send(Kind::kTestEnd, "");
  }

  void Print(const std::string& text) {
    EXPECT_TRUE(os::WriteAll(log_.file().descriptor(), text).ok());
  }

  // Returns the output that is no test's.
  std::string Exit(int code) { return interpreter_->TakeExit({"", code}).head; }

  const std::string& tests_output() const { return tests_output_; }
  bool MayLag() const { return interpreter_->MayLag(); }
  const std::vector<TestLeft>& left() const { return left_; }

 private:
  void Send(Kind kind, const std::string& name) {
    StreamEvent event;
    event.kind = kind;
    event.name = name;
    event.passed = true;
    event.elapsed = std::chrono::milliseconds(7);
    EXPECT_TRUE(interpreter_->Take(event).ok());
  }

  Catalog catalog_;
  LogReader log_{os::LogFile::Create(testing::TempDir()).value(), {}};
  std::optional<Interpreter> interpreter_;
  std::vector<TestLeft> left_;
  std::string tests_output_;
};

TEST(ParseLine, FindsThePrintersTagAfterAnUnendedLineAndInColour) {
  const PrintedLine line =
      ParseLine(
          "[ RUN      ] no\x1b[0;31m[  FAILED  ] \x1b[mS.T/0, where GetParam() "
          "= [       OK ] x (1,234 ms)",
          100)
          .value();
  EXPECT_EQ(line.begin, 115U);
  EXPECT_EQ(line.outcome, Outcome::kFailed);
  EXPECT_EQ(line.elapsed, std::chrono::milliseconds(1234));
  EXPECT_TRUE(line.Ends("S.T/0"));
  EXPECT_FALSE(line.Ends("S.T"));
}

TEST(PartAt, TellsTheFileFromTheLine) {
  EXPECT_EQ(PartAt("a:b.cc:7", "").file, "a:b.cc");
  EXPECT_EQ(PartAt("a:b.cc", "").line, -1);
  EXPECT_EQ(PartAt("a.cc:1.234", "").line, 1234);
  EXPECT_EQ(PartAt("unknown file", "").file, "");
}

TEST(Interpreter, PassesOnTheBinarysOwnTimeOfATest) {
  Batch batch(1);
  batch.Pass(0, /*is_printed=*/true);
  ASSERT_EQ(batch.left().size(), 1U);
  EXPECT_EQ(batch.left()[0].elapsed, std::chrono::milliseconds(7));
}

TEST(Interpreter, MayLagOnlyInTheMiddleOfABatch) {
  Batch batch(100);
  EXPECT_FALSE(batch.MayLag());
  TestId test = 0;
  while (test < 50) batch.Pass(test++, /*is_printed=*/true);
  EXPECT_TRUE(batch.MayLag());
  while (test < 95) batch.Pass(test++, /*is_printed=*/true);
  EXPECT_FALSE(batch.MayLag());
}

TEST(Interpreter, MayNotLagWithoutThePrintersLines) {
  Batch batch(100);
  for (TestId test = 0; test < 50; ++test)
    batch.Pass(test, /*is_printed=*/false);
  EXPECT_FALSE(batch.MayLag());
}

TEST(Interpreter, GivesNoTestTheLeaksOfAProcessThatIsHeardLate) {
  for (const std::string leaks :
       {"a.cc:7: ERROR: this mock object should be deleted\n",
        "==12==ERROR: LeakSanitizer: detected memory leaks\n"}) {
    Batch batch(2);
    batch.Print("ERROR: its own\n" + leaks);
    batch.Pass(0, /*is_printed=*/false);
    batch.Pass(1, /*is_printed=*/false);
    EXPECT_EQ(batch.Exit(1), leaks);
    EXPECT_EQ(batch.tests_output(), "ERROR: its own\n");
  }
}

}  // namespace
}  // namespace gtest_parallel::internal
