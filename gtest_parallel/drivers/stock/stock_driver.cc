#include "gtest_parallel/drivers/stock/stock_driver.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/discovery/program_kind.h"
#include "gtest_parallel/drivers/stock/json_results.h"
#include "gtest_parallel/drivers/stock/stock_link.h"
#include "gtest_parallel/drivers/stock/text_listing.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/os/temp_folder.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {
namespace {

std::optional<std::string> FirstDisabled(const Catalog& catalog,
                                         const StockOptions& options,
                                         const Target& target) {
  const auto* const entries = options.settings.entry_names.get();
  const Filter filter(options.flags.filter, entries);
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    if (!IsDisabledName(catalog.SuiteOf(test).name, catalog.tests[test].name))
      continue;
    std::string name = catalog.FullName(test);
    if (filter.Matches(name, entries == nullptr ? name : target.name))
      return name;
  }
  return std::nullopt;
}

bool IsClean(const ExitStatus& status) {
  return status.ok() || status.code == kExitSkipped;
}

// GoogleTest's help, or its printer's first line.
bool ShowsGoogleTest(absl::string_view output) {
  return absl::StrContains(output, "tests written using Google Test") ||
         absl::StrContains(output, "[==========] ");
}

class StockLister final : public Lister {
 public:
  StockLister(const StockOptions& options, const Target& target,
              std::string stem)
      : options_(options), target_(target), stem_(std::move(stem)) {}

  void Ask(os::Command& command) override {
    std::vector<std::string> flags = {"--gtest_list_tests", OutputTo(".json")};
    if (question_ == Question::kDisabledTest) {
      flags = {"--gtest_filter=" + PatternOf(disabled_), "--gtest_repeat=1",
               OutputTo(".run")};
      command.variables["TEST_PREMATURE_EXIT_FILE"] = stem_ + ".running";
    } else if (question_ == Question::kNoTests) {
      flags.emplace_back("--gtest_filter=-*");
    } else if (options_.flags.filter != "*" ||
               !options_.settings.replay.empty()) {
      // Rules and shards must see the tests that our own filter leaves out.
      flags.emplace_back("--gtest_filter=*");
    }
    // A main that keeps its arguments from GoogleTest would run all its tests
    // here. The variable leaves it no iteration, and the file shows it to be
    // one.
    if (!KindOfProgram(target_.program).has_our_main)
      command.variables["GTEST_REPEAT"] = "0";
    if (options_.flags.filter != "*")
      command.variables["GTEST_SHARD_STATUS_FILE"] = stem_ + ".called";
    // Where the listing goes then shows whether the file was read.
    if (question_ != Question::kDisabledTest && with_flag_file_ &&
        os::WriteAtomically(
            stem_ + ".flags", os::Access::kOwnerOnly,
            [&](std::ostream& out) { out << OutputTo(".flagged"); })
            .ok())
      flags.push_back(absl::StrCat("--gtest_flagfile=", stem_, ".flags"));
    command.arguments.insert(command.arguments.begin() + 1, flags.begin(),
                             flags.end());
  }

  Answer Read(const Reply& reply, Finding& finding) override {
    const os::LogFile& log = reply.output.file();
    const std::string printed =
        log.Read(0, std::min<uint64_t>(log.Size(), kMaxReportBytes));
    if (question_ == Question::kDisabledTest)
      return ReadTrial(reply.status, printed, finding);
    if (!reply.status) return Answer::kNotMine;
    if (reply.status->code == 1 &&
        absl::StrContains(printed, "does NOT link in any test case")) {
      finding.error =
          "there is no test to run, which --gtest_fail_if_no_test_linked makes "
          "a failure";
      finding.error_only_fails = true;
      return Answer::kMine;
    }
    const absl::StatusOr<Answer> answer =
        IsClean(*reply.status)
            ? ReadListing(printed, finding)
            : absl::AbortedError("it died while it was listing its tests: " +
                                 reply.status->Describe());
    if (answer.ok()) return *answer;
    if (reply.status->code && std::exchange(with_flag_file_, false))
      return Answer::kAskAgain;
    finding.error = std::string(answer.status().message());
    return Answer::kMine;
  }

 private:
  enum class Question : uint8_t {
    kAllTests,
    // The listing came only as text. What this one prints is its main's.
    kNoTests,
    // Nothing but a run of one shows whether its main has them run.
    kDisabledTest,
  };

  std::string OutputTo(absl::string_view ending) const {
    return absl::StrCat("--gtest_output=json:", stem_, ending);
  }

  absl::StatusOr<Answer> ReadListing(std::string printed, Finding& finding) {
    const bool reads_flag_files = os::Exists(stem_ + ".flagged");
    const absl::StatusOr<std::string> json = os::ReadFile(
        stem_ + (reads_flag_files ? ".flagged" : ".json"), kMaxReportBytes);
    absl::StatusOr<Catalog> catalog =
        json.ok() ? ParseListing(*json) : json.status();
    if (absl::IsNotFound(json.status())) {
      if (question_ == Question::kNoTests)
        printed = WithoutLinesOf(printed, text_);
      catalog = ParseTextListing(printed);
      const bool is_empty = catalog->tests.empty();
      // A script or a launcher may not have run it at all.
      if (ShowsGoogleTest(printed) ||
          (is_empty &&
           !(target_.LinksGoogleTest() && target_.launcher.empty()))) {
        return absl::NotFoundError(
            "the binary exited with status 0 and listed no tests; it must pass "
            "its arguments to InitGoogleTest, know each --gtest_ flag, and "
            "call RUN_ALL_TESTS()");
      }
      // It never calls GoogleTest, or does not pass its arguments on.
      finding.ignores_filter = is_empty && os::Exists(stem_ + ".called");
      if (is_empty) return Answer::kNotMine;
      if (std::exchange(question_, Question::kNoTests) == Question::kAllTests) {
        text_ = std::move(printed);
        return Answer::kAskAgain;
      }
    }
    if (!catalog.ok()) {
      return absl::DataLossError(absl::StrCat(
          "its list of tests cannot be read: ", catalog.status().message(),
          "; is the disk of ", os::TempRoot(), " full?"));
    }
    finding.catalog = *std::move(catalog);
    finding.is_as_asked = json.ok();
    finding.catalog.binaries.front().reads_flag_files = reads_flag_files;
    finding.catalog.binaries.front().googletest_minor =
        options_.googletest_minor;
    finding.processes = TimesListed(printed, finding.catalog);
    const std::vector<std::string>& flags = target_.gtest_flags;
    if (options_.flags.also_run_disabled || options_.settings.explain ||
        std::count(flags.begin(), flags.end(),
                   "--gtest_also_run_disabled_tests") > 0 ||
        finding.processes > 1)
      return Answer::kMine;
    disabled_ = FirstDisabled(finding.catalog, options_, target_).value_or("");
    question_ = Question::kDisabledTest;
    return disabled_.empty() ? Answer::kMine : Answer::kAskAgain;
  }

  Answer ReadTrial(const std::optional<ExitStatus>& status,
                   const std::string& printed, Finding& finding) const {
    const absl::StatusOr<std::string> json =
        os::ReadFile(stem_ + ".run", kMaxReportBytes);
    const absl::StatusOr<BatchReport> report =
        json.ok() ? ParseBatchReport(*json) : json.status();
    // An exit status says nothing: a process may fail for selecting no test.
    finding.runs_disabled =
        !status ||
        (report.ok()
             ? report->tests.count(disabled_) > 0
             : !status->code || os::Exists(stem_ + ".running") ||
                   absl::StrContains(printed, "[ RUN      ] " + disabled_));
    if (finding.runs_disabled && status && !IsClean(*status)) {
      finding.error = absl::StrCat(
          disabled_,
          " failed in an extra run, which finds out whether main runs disabled "
          "tests; with --gtest_also_run_disabled_tests there is no such run");
      finding.error_only_fails = true;
    }
    return Answer::kMine;
  }

  const StockOptions& options_;
  const Target& target_;
  const std::string stem_;
  Question question_ = Question::kAllTests;
  // A build on Abseil's flags refuses or ignores --gtest_flagfile. After a
  // refusal, a second try omits it.
  bool with_flag_file_ = true;
  std::string text_;      // For kNoTests: the listing.
  std::string disabled_;  // For kDisabledTest.
};

class StockDriver final : public Driver {
 public:
  explicit StockDriver(StockOptions options) : options_(std::move(options)) {}

  std::unique_ptr<Lister> List(Target& target,
                               const std::string& stem) override {
    if (!target.LinksGoogleTest()) {
      if (!options_.settings.assume_gtest) return nullptr;
      // What the script starts may have our main, which we cannot drive.
      target.variables[kRoleVariable] = FormatRole(ActStock());
    }
    return std::make_unique<StockLister>(options_, target, stem);
  }

  absl::StatusOr<std::unique_ptr<Link>> Start(LinkSetup setup) override {
    const Target& target = setup.target;
    std::vector<std::string>& arguments = setup.command.arguments;
    arguments.insert(arguments.begin() + 1, target.gtest_flags.begin(),
                     target.gtest_flags.end());
    if (options_.flags.also_run_disabled)
      Switch("also_run_disabled_tests", true, setup.standby.get(),
             setup.command);
    return OpenStockLink(std::move(setup), options_.wants_properties);
  }

 private:
  const StockOptions options_;
};

}  // namespace

std::shared_ptr<Driver> MakeStockDriver(StockOptions options) {
  return std::make_shared<StockDriver>(std::move(options));
}

}  // namespace gtest_parallel::internal
