#include "gtest_parallel/report/console/github.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/environment.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/report/causes.h"
#include "gtest_parallel/report/first_failure.h"
#include "gtest_parallel/report/rerun.h"
#include "gtest_parallel/report/slowest.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

namespace fs = std::filesystem;

// GitHub's limits. It drops what lies beyond them without a word.
constexpr size_t kMostAnnotations = 10;  // Of each level, in a step.
constexpr size_t kLongestAnnotation = 4000;
constexpr size_t kLongestTitle = 200;
constexpr size_t kLongestJobSummary = kMiB;

// Ours.
constexpr size_t kMostCausesInSummary = 50;
constexpr size_t kSlowestInSummary = 5;

bool IsOnGithub() { return os::GetVariable("GITHUB_ACTIONS") == "true"; }

bool IsWanted(const RunRecord& record) {
  if (record.settings.ci != CiKind::kAuto)
    return record.settings.ci == CiKind::kGithub;
  // A run that a test has started is that test's business.
  return IsOnGithub() && !os::GetVariable("GTEST_PARALLEL_WORKER");
}

struct Place {
  std::string file;
  int line = 0;
};

// A failure, or some with one cause.
struct Problem {
  std::string title;
  std::string text;
  std::vector<Place> places;  // The first that lies in the workspace will do.
  std::vector<std::string> bases;  // Folders from which to seek their files.
  bool is_further = false;         // Its test has an earlier one.
};

void AddPlaces(const std::vector<Stack>& stacks, Problem& problem) {
  for (const Stack& stack : stacks) {
    for (const Frame& frame : stack.frames) {
      if (frame.is_users && !frame.file.empty())
        problem.places.push_back({frame.file, frame.line});
    }
  }
}

void AddLine(absl::string_view line, Problem& problem) {
  if (!line.empty())
    absl::StrAppend(&problem.text, problem.text.empty() ? "" : "\n", line);
}

// What a program's output tells, where no assertion of GoogleTest's does.
void AddPrinted(const Catalog& catalog, TestId test, const Attempt& attempt,
                Problem& problem) {
  const std::optional<Part> part = PrintedFailure(catalog, test, attempt);
  if (!part) return AddLine(LastLines(catalog, test, attempt), problem);
  AddLine(absl::StrCat(Location(*part), ": ", part->message), problem);
  problem.places.insert(problem.places.begin(), {part->file, part->line});
}

// One for each place at which the first of them went wrong.
void AddProblems(const RunRecord& record,
                 const std::vector<const TestResult*>& group,
                 std::vector<Problem>& problems) {
  const Catalog& catalog = record.catalog;
  const TestResult& result = *group.front();
  const Binary& binary = catalog.BinaryOf(result.test);
  Problem blank;
  blank.title = absl::StrCat(
      NameAndOrigin(catalog, result.test),
      group.size() > 1 ? absl::StrCat(" and ", group.size() - 1, " more") : "",
      ": ", Name(result.verdict));
  blank.bases = {(fs::path(binary.folder) / binary.path).parent_path()};
  if (!binary.folder.empty()) blank.bases.push_back(binary.folder);

  std::vector<Problem> own;
  if (!result.attempts.empty()) {
    const Attempt& attempt = result.attempts.front();
    if (!attempt.cause.empty()) {
      Problem& problem = own.emplace_back(blank);
      for (const std::string& line : CauseLines(attempt))
        AddLine(line, problem);
      AddPlaces(attempt.stacks, problem);
    }
    std::set<std::string> seen;
    for (const Part& part : attempt.parts) {
      if (part.is_skip || own.size() == kMostAnnotations ||
          !seen.insert(Location(part)).second)
        continue;
      Problem& problem = own.emplace_back(blank);
      AddLine(absl::StrCat(Location(part), ": ", part.message), problem);
      problem.places.push_back({part.file, part.line});
    }
    if (!own.empty()) AddPrinted(catalog, result.test, attempt, own.front());
  }
  if (own.empty()) own.push_back(blank);
  AddLine(result.reason, own.front());
  const std::string command = RerunCommand(record, result);
  if (!command.empty()) AddLine("rerun: " + command, own.front());
  const Test& test = catalog.tests[result.test];
  for (Problem& problem : own) {
    problem.is_further = &problem != &own.front();
    problem.places.push_back({catalog.files[test.file], test.line});
    problems.push_back(std::move(problem));
  }
}

// Of the flaky tests, or of all that keeps the run from passing. Every cause
// comes before the further places of any.
std::vector<Problem> ProblemsOf(const RunRecord& record, bool of_flaky) {
  std::vector<Problem> problems;
  for (const RunError& error : record.errors) {
    if (of_flaky) break;
    Problem& problem = problems.emplace_back();
    problem.title = ErrorHeading(record.catalog, error);
    AddLine(error.message, problem);
    for (const std::string& report : error.sanitizer_reports)
      AddLine(report, problem);
    if (error.part)
      problem.places.push_back({error.part->file, error.part->line});
    AddPlaces(error.stacks, problem);
  }
  std::vector<const TestResult*> results;
  for (const TestResult& result : record.results) {
    const bool never_began =
        result.verdict == Verdict::kCancelled && result.attempts.empty();
    if (of_flaky ? result.verdict == Verdict::kFlaky
                 : FailsRun(result.verdict, false) && !never_began)
      results.push_back(&result);
  }
  for (const auto& group : GroupByCause(record.catalog, results))
    AddProblems(record, group, problems);
  std::stable_partition(
      problems.begin(), problems.end(),
      [](const Problem& problem) { return !problem.is_further; });
  return problems;
}

// From the workspace; empty if it is no file there. A relative path is from
// where the compiler ran, which may be any folder above the binary, or from
// where the test ran.
std::string InWorkspace(const std::string& file,
                        const std::vector<std::string>& bases) {
  const fs::path workspace =
      os::RealPath(os::GetVariable("GITHUB_WORKSPACE").value_or("."));
  std::vector<fs::path> folders = {workspace, "."};
  for (const std::string& base : bases) {
    for (fs::path above = os::RealPath(base); above.has_relative_path();
         above = above.parent_path())
      folders.push_back(above);
  }
  for (const fs::path& folder : folders) {
    const fs::path path = os::RealPath(folder / file);
    std::string relative = path.lexically_relative(workspace);
    if (os::Exists(path) && !os::IsFolder(path) &&
        !absl::StartsWith(relative, "../"))
      return relative;
  }
  return "";
}

std::string CommandData(absl::string_view text) {
  return absl::StrReplaceAll(text,
                             {{"%", "%25"}, {"\r", "%0D"}, {"\n", "%0A"}});
}

std::string CommandProperty(absl::string_view text) {
  return absl::StrReplaceAll(CommandData(PrintableLine(text)),
                             {{":", "%3A"}, {",", "%2C"}});
}

std::string CommandFor(absl::string_view level, const Problem& problem) {
  std::string command = absl::StrCat("::", level, " ");
  for (const Place& place : problem.places) {
    const std::string file = InWorkspace(place.file, problem.bases);
    if (file.empty()) continue;
    absl::StrAppend(&command, "file=", CommandProperty(file), ",");
    if (place.line > 0) absl::StrAppend(&command, "line=", place.line, ",");
    break;
  }
  return absl::StrCat(
      command,
      "title=", CommandProperty(problem.title.substr(0, kLongestTitle)), "::",
      CommandData(
          ValidUtf8(Abridge(Printable(problem.text), kLongestAnnotation))),
      "\n");
}

// Markdown is not read within a block of HTML, which only a blank line ends.
std::string Html(absl::string_view text) {
  return absl::StrReplaceAll(
      Printable(Abridge(text, kLongestAnnotation)),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\n", "&#10;"}});
}

// It stops before `summary` would be longer than `room`.
void AddSection(absl::string_view heading, const std::vector<Problem>& problems,
                size_t room, std::string& summary) {
  if (problems.empty()) return;
  absl::StrAppend(&summary, "<h4>", heading, "</h4>\n");
  size_t shown = 0;
  size_t left = 0;
  for (const Problem& problem : problems) {
    if (problem.is_further) break;
    const std::string entry = absl::StrCat(
        "<details><summary><code>", Html(problem.title),
        "</code></summary><pre>", Html(problem.text), "</pre></details>\n");
    if (++shown <= kMostCausesInSummary &&
        summary.size() + entry.size() <= room) {
      summary += entry;
    } else {
      ++left;
    }
  }
  if (left > 0)
    absl::StrAppend(&summary, "<p>And ", left,
                    " more, which the log has.</p>\n");
}

std::string JobSummary(const RunRecord& record, size_t room) {
  const Catalog& catalog = record.catalog;
  std::string summary = absl::StrCat(
      "\n<h3>", Html(Reconciliation(record)), "</h3>\n<p><code>",
      Html(WhatRan(catalog)), "</code>", ShardNote(record), ", ",
      FormatElapsed(record.elapsed), ". ", LeftOutNote(record), "</p>\n");
  AddSection("Failures", ProblemsOf(record, /*of_flaky=*/false), room / 2,
             summary);
  AddSection("Flaky", ProblemsOf(record, /*of_flaky=*/true), room / 4 * 3,
             summary);
  summary += "<h4>Slowest</h4>\n<table>\n";
  for (const auto& [time, test] : SlowestTests(record, kSlowestInSummary)) {
    absl::StrAppend(&summary, "<tr><td align=\"right\">", FormatElapsed(time),
                    "</td><td><code>", Html(NameAndOrigin(catalog, test)),
                    "</code></td></tr>\n");
  }
  return summary + "</table>\n\n";
}

}  // namespace

std::string AsLogText(std::string text, bool is_sure) {
  if (!is_sure && !IsOnGithub()) return text;
  // The runner takes "::" after any blanks, Unicode's too, and "##[" anywhere.
  std::string safe;
  bool is_blank_so_far = true;
  for (size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if ((is_blank_so_far && text.compare(at, 2, "::") == 0) ||
        (byte == '[' && absl::EndsWith(safe, "##")))
      safe += '\\';
    safe += byte;
    is_blank_so_far = byte == '\n' || byte == '\r' ||
                      (is_blank_so_far &&
                       !absl::ascii_isgraph(static_cast<unsigned char>(byte)));
  }
  return safe;
}

std::string Annotations(const RunRecord& record) {
  if (!IsWanted(record)) return "";
  std::string commands;
  for (const bool of_flaky : {false, true}) {
    std::vector<Problem> problems = ProblemsOf(record, of_flaky);
    problems.resize(std::min(problems.size(), kMostAnnotations));
    for (const Problem& problem : problems)
      commands += CommandFor(of_flaky ? "warning" : "error", problem);
  }
  return commands;
}

absl::Status AddJobSummary(const RunRecord& record) {
  const std::optional<std::string> path =
      os::GetVariable("GITHUB_STEP_SUMMARY");
  if (!path || !IsWanted(record)) return absl::OkStatus();
  // CTest may start a run for each of thousands of tests.
  if (record.settings.ci == CiKind::kAuto &&
      record.status == RunStatus::kPassed &&
      record.counts[Verdict::kFlaky] == 0 &&
      os::GetVariable("CTEST_INTERACTIVE_DEBUG_MODE"))
    return absl::OkStatus();
  const size_t used =
      os::ReadFile(*path, kMaxTextFileBytes).value_or("").size();
  const size_t room = kLongestJobSummary - std::min(used, kLongestJobSummary);
  const std::string summary = JobSummary(record, room);
  if (summary.size() > room)
    return absl::OutOfRangeError(
        "GitHub's job summary is full, so this run is not added to it");
  return os::Append(*path, summary);
}

}  // namespace gtest_parallel::internal
