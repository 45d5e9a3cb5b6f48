#include <initializer_list>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/time.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/report/files/gtest_layout.h"
#include "gtest_parallel/report/json_writer.h"

namespace gtest_parallel::internal {
namespace {

using Kind = CaseNote::Kind;
using Keys = std::initializer_list<const char*>;

// Stock escapes the solidus.
std::string Quote(absl::string_view bytes) {
  return absl::StrReplaceAll(QuoteJson(bytes), {{"/", "\\/"}});
}

// One object, laid out as stock lays it out. `depth` counts the arrays around
// it.
class Object {
 public:
  explicit Object(size_t depth)
      : margin_(4 * depth, ' '), text_(margin_ + "{") {}

  void Raw(absl::string_view key, const absl::AlphaNum& json) {
    absl::StrAppend(&text_, text_.back() == '{' ? "\n  " : ",\n  ", margin_,
                    Quote(key), ": ", json);
  }
  void String(absl::string_view key, absl::string_view text) {
    Raw(key, Quote(text));
  }
  void ArrayIfAny(absl::string_view key,
                  const std::vector<std::string>& items) {
    if (items.empty()) return;
    Raw(key,
        absl::StrCat("[\n", absl::StrJoin(items, ",\n"), "\n  ", margin_, "]"));
  }
  std::string Text() const { return absl::StrCat(text_, "\n", margin_, "}"); }

  // For a last field that is too long to hold: the text before its items, and
  // the text after them.
  std::string Opening(absl::string_view key) {
    Raw(key, "[\n");
    return text_;
  }
  std::string Closing() const {
    return absl::StrCat("\n  ", margin_, "]\n", margin_, "}");
  }

 private:
  std::string margin_;
  std::string text_;
};

// A case has no list of errors in this format, so they are failures.
void AddTotals(const CaseTotals& totals, Object& json) {
  json.Raw("tests", totals.tests);
  json.Raw("failures", totals.failures + totals.errors);
  json.Raw("disabled", totals.disabled);
  json.Raw("errors", 0);
}

void AddTimes(absl::Time start, Duration elapsed, Object& json) {
  json.String("timestamp", absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", start,
                                            absl::UTCTimeZone()));
  json.String("time", absl::StrFormat("%.3fs", ToSeconds(elapsed)));
}

// Properties are keys beside the format's own, and must not replace one.
void AddProperties(const Properties& properties, Keys own_keys, Object& json) {
  if (properties.empty()) return;
  std::set<std::string> taken = {"name", "time", "timestamp"};
  taken.insert(own_keys.begin(), own_keys.end());
  for (const auto& [name, value] : properties) {
    std::string key = ValidUtf8(name);
    while (!taken.insert(key).second)
      key = absl::StrCat("property_", taken.size(), "_", key);
    json.String(key, value);
  }
}

// The notes whose kinds are from `first` to `last`.
std::vector<std::string> NoteObjects(const GtestCase& entry, Kind first,
                                     Kind last) {
  std::vector<std::string> objects;
  for (const CaseNote& note : entry.notes) {
    if (note.kind < first || note.kind > last) continue;
    Object json(3);
    json.String(note.kind == Kind::kSkip ? "message" : "failure", note.detail);
    if (note.kind != Kind::kSkip) json.String("type", note.type);
    objects.push_back(json.Text());
  }
  return objects;
}

std::string CaseObject(const GtestLayout& layout, const GtestSuite& suite,
                       const GtestCase& entry) {
  Object json(2);
  json.String("name", entry.name);
  if (const Test* test = entry.test; test != nullptr) {
    if (test->value_param) json.String("value_param", *test->value_param);
    if (suite.type_param) json.String("type_param", *suite.type_param);
    json.String("file", layout.record.catalog.files[test->file]);
    json.Raw("line", test->line);
  }
  json.String("status",
              entry.state() == GtestCase::State::kNotRun ? "NOTRUN" : "RUN");
  json.String("result", absl::AsciiStrToUpper(entry.result()));
  AddTimes(layout.Timestamp(entry.start), entry.elapsed, json);
  json.String("classname", suite.name);
  AddProperties(
      entry.properties,
      {"value_param", "type_param", "file", "line", "status", "result",
       "classname", "failures", "skipped", "other_attempts"},
      json);
  json.ArrayIfAny("failures", NoteObjects(entry, Kind::kFailure, Kind::kError));
  if (suite.googletest_minor >= 15)
    json.ArrayIfAny("skipped", NoteObjects(entry, Kind::kSkip, Kind::kSkip));
  json.ArrayIfAny("other_attempts",
                  NoteObjects(entry, Kind::kFlakyFailure, Kind::kRerunError));
  return json.Text();
}

}  // namespace

void WriteGtestJson(const RunRecord& record, std::ostream& out) {
  const GtestLayout layout(record);
  Object run(0);
  AddTotals(layout.totals, run);
  if (layout.seed) run.Raw("random_seed", *layout.seed);
  AddTimes(layout.Timestamp(Duration()), record.elapsed, run);
  AddProperties(
      record.properties,
      {"tests", "failures", "disabled", "errors", "random_seed", "testsuites"},
      run);
  run.String("name", "AllTests");
  out << run.Opening("testsuites");
  for (const GtestSuite& suite : layout.suites) {
    Object json(1);
    json.String("name", suite.name);
    AddTotals(suite.totals, json);
    AddTimes(layout.Timestamp(suite.start), suite.elapsed, json);
    AddProperties(suite.properties,
                  {"tests", "failures", "disabled", "errors", "testsuite"},
                  json);
    out << (&suite == layout.suites.data() ? "" : ",\n")
        << json.Opening("testsuite");
    const char* separator = "";
    layout.ForEachCase(suite, [&](const GtestCase& entry) {
      out << std::exchange(separator, ",\n")
          << CaseObject(layout, suite, entry);
    });
    out << json.Closing();
  }
  out << run.Closing() << "\n";
}

}  // namespace gtest_parallel::internal
