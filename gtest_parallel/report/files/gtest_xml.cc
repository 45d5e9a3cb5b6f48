#include <array>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/time.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/report/files/gtest_layout.h"
#include "gtest_parallel/report/files/xml_text.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

// By CaseNote::Kind.
constexpr std::array<absl::string_view, 7> kNoteElements = {
    "failure",    "error",        "skipped",   "flakyFailure",
    "flakyError", "rerunFailure", "rerunError"};

bool IsAttributeName(const std::string& key) {
  static const auto& name = *new RE2(R"([A-Za-z_][\w.-]*)");
  return key != "xmlns" && RE2::FullMatch(key, name);
}

std::string PropertyElements(const Properties& properties,
                             absl::string_view indent) {
  if (properties.empty()) return "";
  std::string text = absl::StrCat(indent, "<properties>\n");
  for (const auto& [key, value] : properties) {
    absl::StrAppend(&text, indent, "  <property", Attribute("name", key),
                    Attribute("value", value), "/>\n");
  }
  return absl::StrCat(text, indent, "</properties>\n");
}

// Before 1.16, GoogleTest makes attributes of a suite's and the run's
// properties. Appends those to `tag`, and returns the rest.
Properties AppendAsAttributes(const Properties& properties,
                              int googletest_minor, std::string& tag) {
  if (googletest_minor >= 16 || properties.empty()) return properties;
  Properties rest;
  for (const auto& [key, value] : properties) {
    if (IsAttributeName(key) && key != "name" &&
        !absl::StrContains(tag, " " + key + "=\"")) {
      tag += Attribute(key, value);
    } else {
      rest.emplace_back(key, value);
    }
  }
  return rest;
}

std::string NoteElement(const CaseNote& note) {
  const absl::string_view name = kNoteElements[static_cast<size_t>(note.kind)];
  std::string body = Cdata(note.detail);
  if (note.kind >= CaseNote::Kind::kFlakyFailure) {
    body = absl::StrCat("<stackTrace>", body, "</stackTrace>");
  }
  return absl::StrCat(
      "      <", name, Attribute("message", note.summary),
      note.kind == CaseNote::Kind::kSkip ? "" : Attribute("type", note.type),
      ">", body, "</", name, ">\n");
}

class XmlWriter {
 public:
  XmlWriter(const RunRecord& record, std::ostream& out)
      : record_(record), layout_(record), out_(out) {}

  void WriteRun() {
    const CaseTotals& totals = layout_.totals;
    std::string tag = absl::StrCat(
        "<testsuites", Attribute("tests", totals.tests),
        Attribute("failures", totals.failures),
        Attribute("disabled", totals.disabled),
        Attribute("errors", totals.errors), Times(Duration(), record_.elapsed));
    if (layout_.seed) tag += Attribute("random_seed", *layout_.seed);
    const Properties rest =
        AppendAsAttributes(record_.properties, layout_.googletest_minor, tag);
    out_ << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
         << tag << " name=\"AllTests\">\n"
         << PropertyElements(rest, "  ");
    for (const GtestSuite& suite : layout_.suites) WriteSuite(suite);
    out_ << "</testsuites>\n";
  }

 private:
  std::string Times(std::optional<Duration> start, Duration elapsed) const {
    return absl::StrFormat(R"( time="%.3f" timestamp="%s")", ToSeconds(elapsed),
                           absl::FormatTime("%Y-%m-%dT%H:%M:%E3S",
                                            layout_.Timestamp(start), zone_));
  }

  void WriteSuite(const GtestSuite& suite) {
    const CaseTotals& totals = suite.totals;
    std::string tag = absl::StrCat(
        "  <testsuite", Attribute("name", suite.name),
        Attribute("tests", totals.tests),
        Attribute("failures", totals.failures),
        Attribute("disabled", totals.disabled),
        Attribute("skipped", totals.skipped),
        Attribute("errors", totals.errors), Times(suite.start, suite.elapsed));
    const Properties rest =
        AppendAsAttributes(suite.properties, suite.googletest_minor, tag);
    out_ << tag << ">\n" << PropertyElements(rest, "    ");
    layout_.ForEachCase(
        suite, [&](const GtestCase& entry) { WriteCase(suite, entry); });
    out_ << "  </testsuite>\n";
  }

  void WriteCase(const GtestSuite& suite, const GtestCase& entry) {
    out_ << "    <testcase" << Attribute("name", entry.name);
    if (const Test* test = entry.test; test != nullptr) {
      if (test->value_param) {
        out_ << Attribute("value_param", *test->value_param);
      }
      if (suite.type_param) out_ << Attribute("type_param", *suite.type_param);
      out_ << Attribute("file", record_.catalog.files[test->file])
           << Attribute("line", test->line);
    }
    const bool ran = entry.state() != GtestCase::State::kNotRun;
    out_ << (ran ? R"( status="run" result=")" : R"( status="notrun" result=")")
         << entry.result() << '"' << Times(entry.start, entry.elapsed)
         << Attribute("classname", suite.name);
    std::string children;
    for (const CaseNote& note : entry.notes) children += NoteElement(note);
    children += PropertyElements(entry.properties, "      ");
    if (!entry.message.empty()) {
      absl::StrAppend(&children, "      <system-out>", Cdata(entry.message),
                      "</system-out>\n");
    }
    out_ << (children.empty()
                 ? " />\n"
                 : absl::StrCat(">\n", children, "    </testcase>\n"));
  }

  const RunRecord& record_;
  const GtestLayout layout_;
  const absl::TimeZone zone_ = absl::LocalTimeZone();
  std::ostream& out_;
};

}  // namespace

void WriteGtestXml(const RunRecord& record, std::ostream& out) {
  XmlWriter(record, out).WriteRun();
}

}  // namespace gtest_parallel::internal
