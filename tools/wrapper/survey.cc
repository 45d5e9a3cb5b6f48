#include "tools/wrapper/survey.h"

#include <algorithm>
#include <list>
#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/coordinator/child.h"
#include "gtest_parallel/coordinator/log_reader.h"
#include "gtest_parallel/coordinator/run_clock.h"
#include "gtest_parallel/coordinator/workshop.h"
#include "gtest_parallel/core/tool_reports.h"
#include "gtest_parallel/model/exact_filter.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/guardian.h"
#include "gtest_parallel/protocol/variables.h"
#include "tools/wrapper/gtest_json.h"
#include "tools/wrapper/listing_progress.h"
#include "tools/wrapper/text_listing.h"

namespace gtest_parallel::internal {
namespace {

// One run of a binary.
struct Probe {
  size_t index = 0;
  // A build on Abseil's flags refuses or ignores --gtest_flagfile. After a
  // refusal, a second try omits it.
  bool with_flag_file = true;
  // If set, the listing is done, and the binary is asked for this disabled
  // test: nothing else shows whether its main has them run.
  std::optional<std::string> disabled;
  // If set, the listing came only as this text, and the binary is asked to list
  // nothing: what it prints then is its main's.
  std::optional<std::string> text;
  std::optional<LogReader> log;
  std::unique_ptr<Child> child;
  Duration deadline = kNever;
};

std::string OutputOf(const Probe& probe) {
  return probe.log ? TextOf(probe.log->Read(0, probe.log->file().Size())) : "";
}

std::optional<std::string> FirstDisabled(const Catalog& catalog,
                                         const Filter& filter) {
  for (TestId test = 0; test < catalog.tests.size(); ++test) {
    if (IsDisabledName(catalog.SuiteOf(test).name, catalog.tests[test].name) &&
        filter.Matches(catalog.FullName(test)))
      return catalog.FullName(test);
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

class Surveyor {
 public:
  Surveyor(const std::vector<Candidate>& candidates,
           const SurveyOptions& options, const std::string& folder,
           os::Guardian* guardian)
      : candidates_(candidates),
        options_(options),
        folder_(folder),
        guardian_(guardian),
        findings_(candidates.size()) {
    for (Finding& finding : findings_)
      finding.catalog.binaries.emplace_back().driver = Driver::kStock;
  }

  std::vector<Finding> Run(os::SignalWatch& signals) {
    std::list<Probe> probes;
    size_t next = 0;
    ListingProgress progress(candidates_.size());
    while (!os::EndWasRequested()) {
      probes.remove_if([this](Probe& probe) { return IsOver(probe); });
      while (next < candidates_.size() &&
             probes.size() < static_cast<size_t>(options_.jobs)) {
        probes.emplace_back().index = next++;
        if (!Start(probes.back())) probes.pop_back();
      }
      if (probes.empty()) break;
      Duration due =
          progress.Show(clock_.Now().active, next - probes.size(),
                        candidates_[probes.front().index].arguments.front());
      for (const Probe& probe : probes) due = std::min(due, probe.deadline);
      std::vector<int> none;
      if (signals.Wait(none, due - clock_.Now().active).suspend_wanted)
        Suspend(probes);
    }
    return std::move(findings_);
  }

 private:
  static void Suspend(const std::list<Probe>& probes) {
    for (const Probe& probe : probes)
      os::Signal(probe.child->family(), os::GroupSignal::kStop);
    os::SuspendSelf();
    for (const Probe& probe : probes)
      os::Signal(probe.child->family(), os::GroupSignal::kContinue);
  }

  std::string PathOf(const Probe& probe, absl::string_view ending) const {
    return absl::StrCat(folder_, "/", probe.index, ending);
  }

  std::vector<std::string> FlagsOf(const Probe& probe) const {
    const auto output_to = [&](absl::string_view ending) {
      return "--gtest_output=json:" + PathOf(probe, ending);
    };
    if (probe.disabled) {
      return {"--gtest_filter=" + PatternOf(*probe.disabled),
              "--gtest_repeat=1", output_to(".run")};
    }
    std::vector<std::string> flags = {"--gtest_list_tests", output_to(".json")};
    if (probe.text) flags.emplace_back("--gtest_filter=-*");
    if (options_.lists_all && !probe.text)
      flags.emplace_back("--gtest_filter=*");
    // Where the listing goes then shows whether the file was read.
    if (probe.with_flag_file &&
        os::WriteAtomically(
            PathOf(probe, ".flags"), os::Access::kOwnerOnly,
            [&](std::ostream& out) { out << output_to(".flagged"); })
            .ok())
      flags.push_back("--gtest_flagfile=" + PathOf(probe, ".flags"));
    return flags;
  }

  bool Start(Probe& probe) {
    const Candidate& candidate = candidates_[probe.index];
    os::Command command;
    command.program = candidate.arguments.front();
    command.launcher = options_.launcher;
    command.arguments = FlagsOf(probe);
    command.arguments.insert(command.arguments.begin(), command.program);
    command.arguments.insert(command.arguments.end(),
                             candidate.arguments.begin() + 1,
                             candidate.arguments.end());
    command.variables = options_.variables;
    command.runs_tests = true;
    command.variables[kErrandVariable] = FormatErrand(
        candidate.may_be_native
            ? Errand(Describe{kProtocolVersion, PathOf(probe, ".own")})
            : ActStock());

    absl::StatusOr<os::LogFile> log = os::LogFile::Create(folder_);
    if (log.ok()) command.output = log->descriptor();
    absl::StatusOr<std::unique_ptr<Child>> child =
        log.ok() ? SpawnChild(command, guardian_) : log.status();
    if (!child.ok()) {
      Fail(probe, std::string(child.status().message()));
      return false;
    }
    probe.child = *std::move(child);
    probe.log.emplace(*std::move(log), LogReader::Options());
    probe.deadline = Later(clock_.Now().active, options_.timeout);
    return true;
  }

  bool IsOver(Probe& probe) {
    const std::optional<Event> end = probe.child->End();
    if (!end) {
      if (clock_.Now().active < probe.deadline) return false;
      if (probe.disabled) return findings_[probe.index].runs_disabled = true;
      Fail(probe, absl::StrCat("the listing was still running after ",
                               FormatDuration(options_.timeout),
                               " (--parallel_setup_timeout)"));
      return true;
    }
    const ExitStatus& status = std::get<Exited>(*end).status;
    Finding& finding = findings_[probe.index];
    if (probe.disabled) {
      finding.runs_disabled = RanDisabled(probe, status);
      if (finding.runs_disabled && !IsClean(status)) {
        Fail(probe,
             absl::StrCat(
                 *probe.disabled,
                 " went wrong when it ran to show that main has disabled tests "
                 "run; --gtest_also_run_disabled_tests spares it that run"));
        finding.error->kind = RunError::Kind::kFailure;
      }
      return true;
    }
    if (status.code == 1 &&
        absl::StrContains(OutputOf(probe), "does NOT link in any test case")) {
      Fail(probe,
           "there is no test to run, which --gtest_fail_if_no_test_linked "
           "makes a failure");
      finding.error->kind = RunError::Kind::kFailure;
      return true;
    }
    const absl::Status read =
        IsClean(status)
            ? ReadListing(probe)
            : absl::AbortedError("the listing died: " + status.Describe());
    if (absl::IsUnavailable(read)) return !Start(probe);
    if (read.ok()) {
      if (finding.catalog.binaries.front().driver == Driver::kStock &&
          options_.tries_disabled && finding.processes <= 1)
        probe.disabled =
            FirstDisabled(finding.catalog, Filter(options_.filter));
      return !probe.disabled || !Start(probe);
    }
    if (status.code && std::exchange(probe.with_flag_file, false))
      return !Start(probe);
    Fail(probe, std::string(read.message()));
    return true;
  }

  bool RanDisabled(const Probe& probe, const ExitStatus& status) const {
    const absl::StatusOr<std::string> text =
        os::ReadFile(PathOf(probe, ".run"), kMaxReportBytes);
    const absl::StatusOr<BatchReport> report =
        text.ok() ? ParseBatchReport(*text) : text.status();
    if (report.ok()) return report->tests.count(*probe.disabled) > 0;
    // A status says nothing: a process may fail for selecting no test.
    return !status.signal.empty() ||
           absl::StrContains(OutputOf(probe),
                             "[ RUN      ] " + *probe.disabled);
  }

  // Unavailable if it takes another run.
  absl::Status ReadListing(Probe& probe) {
    Finding& finding = findings_[probe.index];
    const absl::StatusOr<std::string> own =
        os::ReadFile(PathOf(probe, ".own"), kMaxReportBytes);
    if (own.ok() && !own->empty()) {
      std::optional<Description> description = Decode<Description>(*own);
      if (!description)
        return absl::DataLossError(
            "the binary's description of itself is damaged");
      finding.catalog = std::move(description->catalog);
      finding.annotations = std::move(description->annotations);
      finding.default_filter = std::move(description->filter);
      finding.runs_disabled = description->runs_disabled;
      return absl::OkStatus();
    }
    const bool reads_flag_files = os::Exists(PathOf(probe, ".flagged"));
    const absl::StatusOr<std::string> text =
        os::ReadFile(PathOf(probe, reads_flag_files ? ".flagged" : ".json"),
                     kMaxReportBytes);
    std::string printed = probe.log->file().Read(
        0, std::min<uint64_t>(probe.log->file().Size(), kMaxReportBytes));
    absl::StatusOr<Catalog> catalog =
        text.ok() ? ParseListing(*text) : text.status();
    if (absl::IsNotFound(text.status())) {
      if (probe.text) printed = WithoutLinesOf(printed, *probe.text);
      catalog = ParseTextListing(printed);
      if (!probe.text && !catalog->tests.empty() && !ShowsGoogleTest(printed)) {
        probe.text = std::move(printed);
        return absl::UnavailableError("");
      }
      finding.is_foreign = catalog->tests.empty();
      // A script or a launcher may not have run it at all.
      const bool is_direct =
          candidates_[probe.index].may_be_native && options_.launcher.empty();
      if (ShowsGoogleTest(printed) || (finding.is_foreign && !is_direct)) {
        finding.is_foreign = false;
        return absl::NotFoundError(
            "the binary exited with status 0 and listed no tests; it must pass "
            "its arguments to InitGoogleTest, know each --gtest_ flag, and "
            "call "
            "RUN_ALL_TESTS()");
      }
    }
    if (!catalog.ok())
      return absl::DataLossError(absl::StrCat(
          "the listing cannot be read: ", catalog.status().message(),
          "; is the disk of ", folder_, " full?"));
    finding.catalog = *std::move(catalog);
    finding.catalog.binaries.front().reads_flag_files = reads_flag_files;
    finding.processes = TimesListed(printed, finding.catalog);
    finding.must_act_stock =
        own.ok() || !candidates_[probe.index].may_be_native;
    return absl::OkStatus();
  }

  void Fail(const Probe& probe, const std::string& message) {
    RunError& error = findings_[probe.index].error.emplace();
    error.phase = PhaseName(Phase::kCollection);
    error.message =
        absl::StrCat(candidates_[probe.index].arguments.front(), ": ", message);
    error.output = OutputOf(probe);
    error.sanitizer_reports = SanitizerReports(error.output);
  }

  const std::vector<Candidate>& candidates_;
  const SurveyOptions& options_;
  const std::string& folder_;
  os::Guardian* guardian_;
  const RunClock clock_;
  std::vector<Finding> findings_;
};

}  // namespace

absl::StatusOr<std::vector<Finding>> Survey(
    const std::vector<Candidate>& candidates, const SurveyOptions& options,
    os::SignalWatch& signals) {
  absl::StatusOr<Workshop> workshop = Workshop::Open();
  if (!workshop.ok()) return workshop.status();
  return Surveyor(candidates, options, workshop->folder(), workshop->guardian())
      .Run(signals);
}

}  // namespace gtest_parallel::internal
