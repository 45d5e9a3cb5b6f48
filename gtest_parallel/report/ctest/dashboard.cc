#include "gtest_parallel/report/ctest/dashboard.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/report/ctest/logs.h"
#include "gtest_parallel/report/files/xml_text.h"

namespace gtest_parallel::internal {
namespace {

std::string Element(absl::string_view name, const absl::AlphaNum& content) {
  return absl::StrCat(
      "<", name, ">",
      absl::StrReplaceAll(XmlCharacters(WithControlsMarked(content.Piece())),
                          {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}}),
      "</", name, ">\n");
}

std::string Measurement(const char* type, const char* name,
                        const absl::AlphaNum& value) {
  return absl::StrCat("<NamedMeasurement type=\"", type, "\" name=\"", name,
                      "\">\n", Element("Value", value),
                      "</NamedMeasurement>\n");
}

// From the tree or the sources, if it lies in either.
std::string ShortPath(const Dashboard& dashboard, const std::string& path) {
  std::string shortest = path;
  for (const std::string& root : {dashboard.source_folder, dashboard.tree}) {
    if (!root.empty() && absl::StartsWith(path + "/", root + "/") &&
        path.size() - root.size() < shortest.size())
      shortest = "." + path.substr(root.size());
  }
  return absl::StrReplaceAll(shortest, {{":", "_"}, {" ", "_"}});
}

std::string FullNameOf(const Dashboard& dashboard, const Entry& entry) {
  return ShortPath(dashboard, absl::StrCat(entry.properties->working_directory,
                                           "/", entry.name));
}

void WriteTest(const Dashboard& dashboard, const CtestResult& result,
               std::ostream& out) {
  constexpr const char* kText = "text/string";
  constexpr const char* kNumber = "numeric/double";
  const Entry& entry = *result.entry;
  const bool has_passed = result.status == CtestResult::Status::kPassed;
  const bool has_run =
      has_passed || result.status >= CtestResult::Status::kFailed;
  const std::string command = result.HasStarted() ? CommandText(entry) : "";
  out << "<Test Status=\""
      << (has_passed ? "passed"
          : has_run  ? "failed"
                     : "notrun")
      << "\">\n"
      << Element("Name", entry.name)
      << Element("Path",
                 ShortPath(dashboard, entry.properties->working_directory))
      << Element("FullName", FullNameOf(dashboard, entry))
      << Element("FullCommandLine", command) << "<Results>\n";
  if (has_run && (!has_passed || result.exit_value != 0)) {
    out << Measurement(kText, "Exit Code", StatusText(result))
        << Measurement(kText, "Exit Value", result.exit_value);
  }
  if (has_run)
    out << Measurement(kNumber, "Execution Time", ToSeconds(result.elapsed));
  if (has_run && !result.reason.empty())
    out << Measurement(kText, has_passed ? "Pass Reason" : "Fail Reason",
                       result.reason);
  out << Measurement(kNumber, "Processors", entry.properties->processors)
      << Measurement(kText, "Completion Status", result.completion)
      << Measurement(kText, "Command Line", command)
      << Measurement(kText, "Environment",
                     absl::StrJoin(entry.properties->environment, "\n"))
      << "<Measurement>\n"
      << Element("Value", result.output) << "</Measurement>\n</Results>\n";
  if (!entry.labels.empty()) {
    out << "<Labels>\n";
    for (const std::string& label : entry.labels)
      out << Element("Label", label);
    out << "</Labels>\n";
  }
  out << "</Test>\n";
}

}  // namespace

absl::Status OpenDashboard(bool keeps_tag_of_another_day,
                           Dashboard& dashboard) {
  const std::string file = dashboard.tree + "/Testing/TAG";
  std::vector<std::string> lines =
      absl::StrSplit(os::ReadFile(file, kMaxTextFileBytes).value_or(""),
                     absl::ByAnyChar("\r\n"), absl::SkipEmpty());
  lines.resize(2);
  const std::string today =
      absl::FormatTime("%Y%m%d-", dashboard.started, absl::UTCTimeZone());
  const bool is_new = lines[0].empty() || !(keeps_tag_of_another_day ||
                                            absl::StartsWith(lines[0], today));
  dashboard.tag = is_new ? today + absl::FormatTime("%H%M", dashboard.started,
                                                    absl::UTCTimeZone())
                         : lines[0];
  if (dashboard.group.empty())
    dashboard.group = is_new || lines[1].empty() ? "Experimental" : lines[1];
  absl::Status status = os::ClearForWriting(dashboard.XmlPath());
  if (!is_new || !status.ok()) return status;
  return os::WriteAtomically(
      file, os::Access::kByUmask, [&](std::ostream& out) {
        out << dashboard.tag << "\n" << dashboard.group << "\nExperimental\n";
      });
}

void Truncate(const Dashboard& dashboard, CtestResult& result) {
  std::string& output = result.output;
  const size_t limit = result.status == CtestResult::Status::kPassed
                           ? dashboard.passed_bytes
                           : dashboard.failed_bytes;
  if (limit == 0 || output.size() <= limit ||
      absl::StrContains(output, "CTEST_FULL_OUTPUT"))
    return;
  const size_t head = dashboard.truncation == "head"     ? 0
                      : dashboard.truncation == "middle" ? limit / 2
                                                         : limit;
  const size_t cut = output.size() - limit;
  output.replace(head, cut, CutMark(cut));
  output.shrink_to_fit();
}

void WriteTestXml(const Dashboard& dashboard,
                  const std::vector<const CtestResult*>& results,
                  absl::Time now, std::ostream& out) {
  const auto named = [](const std::string& name) {
    return name.empty() ? "(empty)" : name;
  };
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Site"
      << Attribute("BuildName", named(dashboard.build_name))
      << Attribute("BuildStamp", dashboard.tag + "-" + dashboard.group)
      << Attribute("Name", named(dashboard.site))
      << Attribute("Generator", "ctest-" + dashboard.version)
      << Attribute("OSName", os::SystemName()) << ">\n<Testing>\n"
      << Element("StartDateTime", DateText(dashboard.started))
      << Element("StartTestTime", absl::ToUnixSeconds(dashboard.started))
      // VS Code knows a run of nothing by a list that has no blank in it.
      << "<TestList>";
  for (const CtestResult* result : results)
    out << Element("Test", FullNameOf(dashboard, *result->entry));
  out << "</TestList>\n";
  for (const CtestResult* result : results) WriteTest(dashboard, *result, out);
  out << Element("EndDateTime", DateText(now))
      << Element("EndTestTime", absl::ToUnixSeconds(now))
      << Element("ElapsedMinutes",
                 absl::ToInt64Minutes(now - dashboard.started))
      << "</Testing>\n</Site>\n";
}

}  // namespace gtest_parallel::internal
