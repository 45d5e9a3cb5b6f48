#include "tools/wrapper/survey.h"

#include <algorithm>
#include <list>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/coordinator/child.h"
#include "gtest_parallel/coordinator/log_reader.h"
#include "gtest_parallel/coordinator/run_clock.h"
#include "gtest_parallel/coordinator/workshop.h"
#include "gtest_parallel/core/transcript.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/guardian.h"
#include "gtest_parallel/protocol/variables.h"
#include "tools/wrapper/gtest_json.h"

namespace gtest_parallel::internal {
namespace {

// One run of a binary's listing.
struct Probe {
  size_t index = 0;
  // Builds on Abseil's flags have no --gtest_flagfile, so a second try omits
  // it.
  bool with_flag_file = true;
  std::optional<LogReader> log;
  std::unique_ptr<Child> child;
  Duration deadline = kNever;
};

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
    while (!os::EndWasRequested()) {
      probes.remove_if([this](Probe& probe) { return IsOver(probe); });
      while (next < candidates_.size() &&
             probes.size() < static_cast<size_t>(options_.jobs)) {
        probes.emplace_back().index = next++;
        if (!Start(probes.back())) probes.pop_back();
      }
      if (probes.empty()) break;
      Duration due = kNever;
      for (const Probe& probe : probes) due = std::min(due, probe.deadline);
      std::vector<int> none;
      if (signals.Wait(none, due - clock_.Now().active).suspend_wanted)
        os::SuspendSelf();
    }
    return std::move(findings_);
  }

 private:
  std::string PathOf(const Probe& probe, absl::string_view ending) const {
    return absl::StrCat(folder_, "/", probe.index, ending);
  }

  bool Start(Probe& probe) {
    const Candidate& candidate = candidates_[probe.index];
    os::Command command;
    command.program = candidate.arguments.front();
    command.arguments = {command.program, "--gtest_list_tests",
                         "--gtest_output=json:" + PathOf(probe, ".json")};
    if (options_.lists_all) command.arguments.emplace_back("--gtest_filter=*");
    if (probe.with_flag_file)
      command.arguments.emplace_back("--gtest_flagfile=/dev/null");
    command.arguments.insert(command.arguments.end(),
                             candidate.arguments.begin() + 1,
                             candidate.arguments.end());
    command.variables = options_.variables;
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
      Fail(probe, absl::StrCat("the listing was still running after ",
                               FormatDuration(options_.timeout),
                               " (--parallel_setup_timeout)"));
      return true;
    }
    const ExitStatus& status = std::get<Exited>(*end).status;
    const absl::Status read =
        status.ok()
            ? ReadListing(probe)
            : absl::AbortedError("the listing died: " + status.Describe());
    if (read.ok()) return true;
    if (status.code && std::exchange(probe.with_flag_file, false))
      return !Start(probe);
    Fail(probe, std::string(read.message()));
    return true;
  }

  absl::Status ReadListing(const Probe& probe) {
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
      return absl::OkStatus();
    }
    const absl::StatusOr<std::string> text =
        os::ReadFile(PathOf(probe, ".json"), kMaxReportBytes);
    if (absl::IsNotFound(text.status())) {
      return absl::NotFoundError(
          "the binary exited with status 0 and listed no tests; it must pass "
          "its arguments to "
          "InitGoogleTest, know each --gtest_ flag, and call RUN_ALL_TESTS()");
    }
    absl::StatusOr<Catalog> catalog =
        text.ok() ? ParseListing(*text) : text.status();
    if (!catalog.ok())
      return absl::DataLossError(absl::StrCat(
          "the listing cannot be read: ", catalog.status().message(),
          "; is the disk of ", folder_, " full?"));
    finding.catalog = *std::move(catalog);
    finding.catalog.binaries.front().reads_flag_files = probe.with_flag_file;
    finding.must_act_stock =
        own.ok() || !candidates_[probe.index].may_be_native;
    return absl::OkStatus();
  }

  void Fail(const Probe& probe, const std::string& message) {
    RunError& error = findings_[probe.index].error.emplace();
    error.phase = PhaseName(Phase::kCollection);
    error.message =
        absl::StrCat(candidates_[probe.index].arguments.front(), ": ", message);
    if (probe.log)
      error.output = TextOf(probe.log->Read(0, probe.log->file().Size()));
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
