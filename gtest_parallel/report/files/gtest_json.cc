#include <initializer_list>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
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

// Writes nested objects and arrays, laid out as stock lays them out.
class Printer {
 public:
  explicit Printer(std::ostream& out) : out_(out) {}

  void Raw(absl::string_view key, const absl::AlphaNum& json) {
    StartItem();
    out_ << Quote(key) << ": " << json.Piece();
  }
  void String(absl::string_view key, absl::string_view text) {
    Raw(key, Quote(text));
  }
  void OpenObject() {
    if (!indent_.empty()) StartItem();
    out_ << "{";
    Deepen();
  }
  void OpenArray(absl::string_view key) {
    Raw(key, "[");
    Deepen();
  }
  void Close(char bracket) {
    indent_.resize(indent_.size() - 2);
    out_ << (std::exchange(empty_, false) ? "\n\n" : "\n") << indent_
         << bracket;
  }

 private:
  void StartItem() {
    out_ << (std::exchange(empty_, false) ? "\n" : ",\n") << indent_;
  }
  void Deepen() {
    indent_ += "  ";
    empty_ = true;
  }

  std::ostream& out_;
  std::string indent_;
  bool empty_ = true;
};

class JsonWriter {
 public:
  JsonWriter(const RunRecord& record, std::ostream& out)
      : record_(record), layout_(record), json_(out) {}

  void WriteRun() {
    json_.OpenObject();
    WriteTotals(layout_.totals);
    if (layout_.seed) json_.Raw("random_seed", *layout_.seed);
    WriteTimes(Duration(), record_.elapsed);
    WriteProperties(record_.properties,
                    {"tests", "failures", "disabled", "errors", "random_seed",
                     "testsuites"});
    json_.String("name", "AllTests");
    json_.OpenArray("testsuites");
    for (const GtestSuite& suite : layout_.suites) WriteSuite(suite);
    json_.Close(']');
    json_.Close('}');
  }

 private:
  // A case has no list of errors in this format, so they are failures.
  void WriteTotals(const CaseTotals& totals) {
    json_.Raw("tests", totals.tests);
    json_.Raw("failures", totals.failures + totals.errors);
    json_.Raw("disabled", totals.disabled);
    json_.Raw("errors", 0);
  }

  void WriteTimes(std::optional<Duration> start, Duration elapsed) {
    json_.String("timestamp", absl::FormatTime("%Y-%m-%dT%H:%M:%SZ",
                                               layout_.Timestamp(start),
                                               absl::UTCTimeZone()));
    json_.String("time", absl::StrFormat("%.3fs", ToSeconds(elapsed)));
  }

  // Properties are keys beside the format's own, and must not replace one.
  void WriteProperties(const Properties& properties, Keys own_keys) {
    if (properties.empty()) return;
    std::set<std::string> taken = {"name", "time", "timestamp"};
    taken.insert(own_keys.begin(), own_keys.end());
    for (const auto& [name, value] : properties) {
      std::string key = ValidUtf8(name);
      while (!taken.insert(key).second) {
        key = absl::StrCat("property_", taken.size(), "_", key);
      }
      json_.String(key, value);
    }
  }

  void WriteSuite(const GtestSuite& suite) {
    json_.OpenObject();
    json_.String("name", suite.name);
    WriteTotals(suite.totals);
    WriteTimes(suite.start, suite.elapsed);
    WriteProperties(suite.properties,
                    {"tests", "failures", "disabled", "errors", "testsuite"});
    json_.OpenArray("testsuite");
    layout_.ForEachCase(
        suite, [&](const GtestCase& entry) { WriteCase(suite, entry); });
    json_.Close(']');
    json_.Close('}');
  }

  void WriteCase(const GtestSuite& suite, const GtestCase& entry) {
    json_.OpenObject();
    json_.String("name", entry.name);
    if (const Test* test = entry.test; test != nullptr) {
      if (test->value_param) json_.String("value_param", *test->value_param);
      if (suite.type_param) json_.String("type_param", *suite.type_param);
      json_.String("file", record_.catalog.files[test->file]);
      json_.Raw("line", test->line);
    }
    const bool ran = entry.state() != GtestCase::State::kNotRun;
    const bool skipped = entry.state() == GtestCase::State::kSkipped;
    const char* const result = skipped ? "SKIPPED" : "COMPLETED";
    json_.String("status", ran ? "RUN" : "NOTRUN");
    json_.String("result", ran ? result : "SUPPRESSED");
    WriteTimes(entry.start, entry.elapsed);
    json_.String("classname", suite.name);
    WriteProperties(
        entry.properties,
        {"value_param", "type_param", "file", "line", "status", "result",
         "classname", "failures", "skipped", "other_attempts"});
    WriteNotes("failures", entry, Kind::kFailure, Kind::kError);
    if (suite.googletest_minor >= 15) {
      WriteNotes("skipped", entry, Kind::kSkip, Kind::kSkip);
    }
    WriteNotes("other_attempts", entry, Kind::kFlakyFailure, Kind::kRerunError);
    json_.Close('}');
  }

  // Writes the notes whose kinds are from `first` to `last`, if there are any.
  void WriteNotes(absl::string_view key, const GtestCase& entry, Kind first,
                  Kind last) {
    bool opened = false;
    for (const CaseNote& note : entry.notes) {
      if (note.kind < first || note.kind > last) continue;
      if (!std::exchange(opened, true)) json_.OpenArray(key);
      json_.OpenObject();
      if (note.kind == Kind::kSkip) {
        json_.String("message", note.detail);
      } else {
        json_.String("failure", note.detail);
        json_.String("type", note.type);
      }
      json_.Close('}');
    }
    if (opened) json_.Close(']');
  }

  const RunRecord& record_;
  const GtestLayout layout_;
  Printer json_;
};

}  // namespace

void WriteGtestJson(const RunRecord& record, std::ostream& out) {
  JsonWriter(record, out).WriteRun();
  out << "\n";
}

}  // namespace gtest_parallel::internal
