// Each kind of object has one function Fields, which lists its fields for both
// Writer and Reader. So a new field is one line. Where the report's form is not
// the record's, that function has a branch for each direction.

#include "gtest_parallel/report/files/json_report.h"

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "gtest_parallel/model/json_input.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/report/files/catalog_builder.h"
#include "gtest_parallel/report/json_writer.h"
#include "gtest_parallel/report/rerun.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

using Key = absl::string_view;

constexpr int kReportSchema = 1;
constexpr int64_t kMostCount = int64_t{1} << 53;
constexpr int kMostInt = std::numeric_limits<int>::max();

struct Writer {
  static constexpr bool kReads = false;

  template <typename T>
  void Field(Key key, const T& value) {
    object.Raw(key, Text(value));
  }
  // Leaves the field out if its value is absent, empty, zero or false.
  template <typename T>
  void IfAny(Key key, const T& value) {
    if constexpr (std::is_constructible_v<bool, T>) {
      if (value) Field(key, value);
    } else if (!value.empty()) {
      Field(key, value);
    }
  }
  template <typename T>
  void Within(Key key, T number, int64_t /*least*/, int64_t /*most*/) {
    Field(key, number);
  }
  template <typename Enum>
  void Choice(Key key, Enum value, Enum /*last*/) {
    object.String(key, Name(value));
  }
  void Hex(Key key, uint64_t number, Key prefix, absl::PadSpec padding) {
    object.String(key, absl::StrCat(prefix, absl::Hex(number, padding)));
  }
  template <typename List>
  void Group(Key key, List list) {
    Writer inner = {record};
    list(inner);
    object.Raw(key, inner.object.Text());
  }
  void Require(std::initializer_list<Key> /*keys*/) {}

  template <typename T>
  std::string Text(const std::optional<T>& value) const {
    return value ? Text(*value) : "null";
  }
  template <typename T>
  std::string Text(const std::vector<T>& items) const {
    if (items.empty()) return "[]";
    return JsonArray(items, [&](const T& item) { return Text(item); });
  }
  template <typename T>
  std::string Text(const T& value) const {
    if constexpr (std::is_same_v<T, std::string>) {
      return QuoteJson(value);
    } else if constexpr (std::is_same_v<T, bool>) {
      return value ? "true" : "false";
    } else if constexpr (std::is_same_v<T, Duration>) {
      return absl::StrFormat("%.9f", ToSeconds(value));
    } else if constexpr (std::is_integral_v<T>) {
      return absl::StrCat(value);
    } else {
      Writer inner = {record};
      Fields(inner, value);
      return inner.object.Text();
    }
  }

  const RunRecord& record;
  JsonObject object = {};
};

// What has been read so far.
struct Reading {
  RunRecord record;
  CatalogBuilder catalog;
  std::unordered_map<std::string, TestId> tests;  // By NamedTest::Identity.
  std::map<std::pair<int, std::string>, ProcessId> processes;
};

// A value whose field is absent keeps its default.
struct Reader {
  static constexpr bool kReads = true;

  void Field(Key key, std::string& text) {
    if (std::optional<std::string> given = json.OptionalString(key))
      text = *std::move(given);
  }
  void Field(Key key, bool& flag) { flag = json.Bool(key, flag); }
  void Field(Key key, std::vector<std::string>& texts) {
    texts = json.Strings(key);
  }
  void Field(Key key, Duration& time) {
    const double seconds = json.Number(key);
    if (seconds < 0 || seconds > ToSeconds(kLongestReportedTime))
      return json.Reject(key, "is not a time that a run can take");
    time = FromSeconds(seconds);
  }
  template <typename T>
  void Field(Key key, std::optional<T>& value) {
    if (json.Has(key)) Field(key, value.emplace());
  }
  template <typename T>
  void Field(Key key, std::vector<T>& items) {
    for (const JsonFields& item : json.Objects(key)) {
      Reader inner = {item, reading};
      Fields(inner, items.emplace_back());
    }
  }
  template <typename T>
  void Field(Key key, T& value) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
      Within(key, value, std::max<int64_t>(Limits::min(), -kMostCount),
             sizeof(T) < 8 ? static_cast<int64_t>(Limits::max()) : kMostCount);
    } else {
      Group(key, [&](Reader& inner) { Fields(inner, value); });
    }
  }
  template <typename T>
  void IfAny(Key key, T& value) {
    Field(key, value);
  }
  template <typename T>
  void Within(Key key, T& number, int64_t least, int64_t most) {
    number = static_cast<T>(
        json.Integer(key, least, most, static_cast<int64_t>(number)));
  }
  template <typename Enum>
  void Choice(Key key, Enum& value, Enum last) {
    Require({key});
    const std::string name = json.String(key);
    for (int number = 0; number <= static_cast<int>(last); ++number) {
      value = static_cast<Enum>(number);
      if (Name(value) == name) return;
    }
    json.Reject(key, "has the unknown value \"" + Abridge(name, 80) + "\"");
  }
  void Hex(Key key, uint64_t& number, Key /*prefix*/, absl::PadSpec /*pad*/) {
    if (!absl::SimpleHexAtoi(json.String(key, "0"), &number))
      json.Reject(key, "is not a hexadecimal number");
  }
  template <typename List>
  void Group(Key key, List list) {
    const JsonFields object = json.Object(key);
    Reader inner = {object, reading};
    list(inner);
  }
  void Require(std::initializer_list<Key> keys) { json.Require(keys); }

  const JsonFields& json;
  Reading& reading;
};

template <typename Io, typename T>
using Ref = std::conditional_t<Io::kReads, T&, const T&>;

// Properties are an array, because their order shows in the XML.
template <typename Io>
void Fields(Io& io, Ref<Io, Properties::value_type> property) {
  io.Require({"name", "value"});
  io.Field("name", property.first);
  io.Field("value", property.second);
}

template <typename Io>
void Fields(Io& io, Ref<Io, Diagnosis> diagnosis) {
  io.Choice("kind", diagnosis.kind, Diagnosis::Kind::kInconclusive);
  io.Field("culprits", diagnosis.culprits);
  io.Field("explanation", diagnosis.explanation);
  io.IfAny("rerun_flags", diagnosis.rerun_flags);
}

template <typename Io>
void Fields(Io& io, Ref<Io, Frame> frame) {
  io.Field("function", frame.function);
  io.Field("file", frame.file);
  io.Field("line", frame.line);
  io.Field("module", frame.module);
  io.Hex("address", frame.address, "0x", absl::kNoPad);
  io.Field("inlined", frame.is_inlined);
  io.Field("user", frame.is_users);
}

template <typename Io>
void Fields(Io& io, Ref<Io, Stack> stack) {
  io.Field("thread", stack.thread);
  io.Field("frames", stack.frames);
}

template <typename Io>
void Fields(Io& io, Ref<Io, Subtest> subtest) {
  io.Field("name", subtest.name);
  io.Choice("outcome", subtest.outcome, Outcome::kCancelled);
}

template <typename Io>
void Fields(Io& io, Ref<Io, Part> part) {
  io.Field("file", part.file);
  io.Field("line", part.line);
  io.Field("message", part.message);
  io.Field("trace", part.trace);
}

// An attempt's failures and skips are two lists, so each says where it belongs.
struct PlacedPart {
  Part part;
  size_t offset = 0;
  std::optional<size_t> after_failures = {};  // Of a skip.
};

template <typename Io>
void Fields(Io& io, Ref<Io, PlacedPart> placed) {
  Fields(io, placed.part);
  io.IfAny("output_offset", placed.offset);
  io.IfAny("after_failures", placed.after_failures);
}

bool IsInsideCharacter(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
}

void PartFields(Writer& io, const Attempt& attempt) {
  std::vector<PlacedPart> failures;
  std::vector<PlacedPart> skips;
  const absl::string_view output = attempt.output;
  // Offsets are into the output as it is written, where bad bytes have grown.
  size_t position = 0;
  size_t offset = 0;
  for (const Part& part : attempt.parts) {
    size_t next = std::clamp(part.output_position, position, output.size());
    while (next < output.size() && IsInsideCharacter(output[next])) ++next;
    offset += ValidUtf8(output.substr(position, next - position)).size();
    position = next;
    (part.is_skip ? skips : failures).push_back({part, offset});
    if (part.is_skip) skips.back().after_failures = failures.size();
  }
  io.Field("failures", failures);
  io.IfAny("skips", skips);
}

void PartFields(Reader& io, Attempt& attempt) {
  std::vector<PlacedPart> failures;
  std::vector<PlacedPart> skips;
  io.Field("failures", failures);
  io.Field("skips", skips);
  size_t position = 0;
  const auto take = [&](PlacedPart& placed, bool is_skip) {
    position = std::clamp(placed.offset, position, attempt.output.size());
    placed.part.is_skip = is_skip;
    placed.part.output_position = position;
    attempt.parts.push_back(std::move(placed.part));
  };
  size_t next = 0;
  for (PlacedPart& skip : skips) {
    while (next < std::min(skip.after_failures.value_or(0), failures.size()))
      take(failures[next++], /*is_skip=*/false);
    take(skip, /*is_skip=*/true);
  }
  while (next < failures.size()) take(failures[next++], /*is_skip=*/false);
}

// The report has no list of processes: each attempt tells of its own.
void ProcessFields(Writer& io, const Attempt& attempt) {
  const ProcessRecord& process = io.record.processes[attempt.process];
  io.Field("worker", WorkerName(process.worker));
  io.Field("worker_uuid", process.uuid);
  io.IfAny("temp_folder", process.temp_folder);
  const std::string& signal = attempt.exit.signal;
  io.Field("signal", signal.empty() ? std::nullopt : std::optional(signal));
}

void ProcessFields(Reader& io, Attempt& attempt) {
  const std::string name = io.json.String("worker", "gw0");
  absl::string_view digits = name;
  int worker = 0;
  if (!absl::ConsumePrefix(&digits, "gw") ||
      !absl::SimpleAtoi(digits, &worker) || worker < 0 || worker > kMaxWorkers)
    io.json.Reject("worker", "is not a worker's name, such as gw0");
  const std::string uuid = io.json.String("worker_uuid");
  std::vector<ProcessRecord>& processes = io.reading.record.processes;
  const auto [known, is_new] = io.reading.processes.try_emplace(
      {worker, uuid}, static_cast<ProcessId>(processes.size()));
  if (is_new) processes.push_back({worker, 0, uuid, kNever, {}});
  attempt.process = known->second;
  ProcessRecord& process = processes[attempt.process];
  process.start = std::min(process.start, attempt.start);
  process.end = std::max(process.end, attempt.start + attempt.elapsed);
  io.Field("temp_folder", process.temp_folder);
  io.Field("signal", attempt.exit.signal);
}

template <typename Io>
void Fields(Io& io, Ref<Io, Attempt> attempt) {
  io.Choice("outcome", attempt.outcome, Outcome::kCancelled);
  io.Field("start", attempt.start);
  io.Field("seconds", attempt.elapsed);
  ProcessFields(io, attempt);
  io.Field("exit_status", attempt.exit.code);
  io.Field("tests_before", attempt.tests_before);
  io.IfAny("cause", attempt.cause);
  io.Field("output", attempt.output);
  io.Field("subtests", attempt.subtests);
  PartFields(io, attempt);
  io.IfAny("properties", attempt.properties);
  io.IfAny("sanitizer_reports", attempt.sanitizer_reports);
  io.IfAny("stacks", attempt.stacks);
}

void NameFields(Writer& io, const NamedTest& named) {
  const bool is_whole = named.test.IsWholeEntry();
  io.Field("name",
           absl::StrCat(named.suite, is_whole ? "" : ".", named.test.name));
  if (!is_whole && absl::StrContains(named.suite, '.'))
    io.Field("suite", named.suite);
  if (named.test.entry) io.Field("whole_entry", is_whole);
}

void NameFields(Reader& io, NamedTest& named) {
  const std::string name = io.json.String("name");
  const std::string entry = io.json.String("entry");
  if (io.json.Bool("whole_entry")) {
    io.Require({"entry"});
    named.suite = name;
    named.test.way = Way::kAsEntry;
    return;
  }
  named.suite = io.json.String("suite", name.substr(0, name.find('.')));
  if (!absl::StartsWith(name, named.suite + "."))
    return io.json.Reject("name", "is not of the form Suite.Name");
  named.test.name = name.substr(named.suite.size() + 1);
  // Earlier reports call a whole entry "ENTRY.main", and lack the field.
  if (!entry.empty() && !io.json.Has("whole_entry") &&
      named.test.name == "main" &&
      (named.suite == entry || absl::StartsWith(named.suite, entry + " #"))) {
    named.test.name.clear();
    named.test.way = Way::kAsEntry;
  }
}

template <typename Io>
void Fields(Io& io, Ref<Io, NamedTest> named) {
  io.Require({"binary", "name"});
  io.Field("binary", named.binary);
  NameFields(io, named);
  io.Field("file", named.file);
  io.Field("line", named.test.line);
  io.Within("position", named.position, 0, kMostInt);
  io.IfAny("value_param", named.test.value_param);
  io.IfAny("type_param", named.type_param);
  if constexpr (Io::kReads) {
    if (!io.json.Has("entry")) return;
    const auto entry = std::make_shared<Entry>();
    io.Field("entry", entry->name);
    io.Field("labels", entry->labels);
    named.test.entry = entry;
  } else if (named.test.entry) {
    io.Field("entry", named.test.entry->name);
    io.Field("labels", named.test.entry->labels);
  }
}

template <typename Io>
void Fields(Io& io, Ref<Io, TestResult> result) {
  if constexpr (Io::kReads) {
    NamedTest named;
    Fields(io, named);
    const auto [known, is_new] = io.reading.tests.try_emplace(named.Identity());
    if (is_new) known->second = io.reading.catalog.AddTest(std::move(named));
    result.test = known->second;
  } else {
    Fields(io, NameTest(io.record, result.test));
  }
  io.Within("iteration", result.iteration, 0, kMostCount);
  io.Choice("verdict", result.verdict, kAllVerdicts.back());
  io.IfAny("reason", result.reason);
  io.Field("attempts", result.attempts);
  io.IfAny("set_aside", result.is_set_aside);
  io.IfAny("diagnosis", result.diagnosis);
  if constexpr (Io::kReads) {
    io.Field("rerun", result.rerun);
  } else if (FailsRun(result.verdict, /*fail_on_flaky=*/true) &&
             (!result.attempts.empty() || result.verdict == Verdict::kFailed)) {
    io.IfAny("rerun", RerunCommand(io.record, result));
  }
}

void SuiteFields(Writer& io, std::optional<SuiteId> id) {
  if (!id) return;
  const Suite& suite = io.record.catalog.suites[*id];
  io.Field("binary", io.record.catalog.binaries[suite.binary].name);
  io.Field("suite", suite.name);
}

void SuiteFields(Reader& io, std::optional<SuiteId>& id) {
  if (const std::optional<std::string> suite = io.json.OptionalString("suite"))
    id = io.reading.catalog.FindSuite(io.json.String("binary"), *suite);
}

template <typename Io>
void Fields(Io& io, Ref<Io, RunError> error) {
  constexpr auto kFailure = RunError::Kind::kFailure;
  io.Require({"message"});
  if constexpr (Io::kReads) {
    // A run that merely failed had no worker error.
    const bool failed = io.reading.record.status == RunStatus::kFailed;
    if (io.json.String("kind", failed ? "failure" : "") == "failure")
      error.kind = kFailure;
  } else {
    io.object.String("kind",
                     error.kind == kFailure ? "failure" : "worker_error");
  }
  io.Field("worker", error.worker);
  io.Field("phase", error.phase);
  io.Field("message", error.message);
  if (!error.suite) io.IfAny("binary", error.binary);
  SuiteFields(io, error.suite);
  io.IfAny("failure", error.part);
  io.IfAny("diagnosis", error.diagnosis);
  io.IfAny("output", error.output);
  io.IfAny("sanitizer_reports", error.sanitizer_reports);
  io.IfAny("stacks", error.stacks);
  io.Within("occurrences", error.occurrences, 1, kMostCount);
}

template <typename Io>
void Fields(Io& io, Ref<Io, Binary> binary) {
  io.Require({"name"});
  io.Field("name", binary.name);
  if constexpr (Io::kReads) {
    binary.path = binary.name;
    for (const Abilities& known : {kStock, kCommand}) {
      if (io.json.String("main") == known.main) binary.abilities = known;
    }
  } else {
    io.object.String("main", binary.abilities.main);
  }
  io.Field("path", binary.path);
  io.Field("rerun_arguments", binary.rerun_arguments);
  io.Field("launcher", binary.launcher);
  io.IfAny("folder", binary.folder);
  io.IfAny("environment", binary.environment);
  io.Field("googletest_minor", binary.googletest_minor);
  io.Hex("collection_hash", binary.collection_hash, "", absl::kZeroPad16);
  io.IfAny("start_up", binary.start_up);
  io.IfAny("started", binary.started);
  io.IfAny("why_afresh", binary.why_afresh);
}

// All but the lists that may be long.
template <typename Io>
void RunFields(Io& io, Ref<Io, RunRecord> record) {
  io.Require({"collection_hash", "shard", "counts", "tests", "errors"});
  io.Choice("status", record.status, RunStatus::kInterrupted);
  io.Group("shard", [&](Io& shard) {
    shard.Require({"index", "total"});
    shard.Within("total", record.shard.total, 1, kMostInt);
    shard.Within("index", record.shard.index, 0, record.shard.total - 1);
    shard.IfAny("balance_hash", record.balance_hash);
    shard.IfAny("split_hash", record.split_hash);
    shard.IfAny("all_tests", record.tests_in_all_shards);
  });
  io.Group("counts", [&](Io& counts) {
    counts.Require({"selected"});
    counts.Field("selected", record.counts.selected);
    for (const Verdict verdict : kAllVerdicts)
      counts.Field(Name(verdict), record.counts[verdict]);
  });
  io.Group("totals", [&](Io& totals) {
    totals.Field("reruns", record.counts.reruns);
    totals.Field("subtests", record.counts.subtests);
    totals.Field("failed_subtests", record.counts.failed_subtests);
  });
  io.IfAny("bazel_target", record.bazel_target);
  io.Field("run_id", record.run_id);
  io.Field("seconds", record.elapsed);
  io.Within("workers", record.workers, 0, kMostInt);
  io.Field("filter", record.filter);
  io.Field("also_run_disabled", record.also_run_disabled);
  io.Field("shuffled", record.shuffled);
  io.Within("seed", record.seed, 0, kMostInt);
  io.Field("repeat", record.repeat);
  io.Field("fail_on_flaky", record.fail_on_flaky);
  io.Field("warnings", record.warnings);
  io.IfAny("properties", record.properties);
}

void ReadRun(Reader& io) {
  RunRecord& record = io.reading.record;
  CatalogBuilder& catalog = io.reading.catalog;
  RunFields(io, record);
  io.Field("collection_hash", record.collection_hash);
  if (record.status == RunStatus::kInterrupted) {
    io.Field("interrupted_by", record.interrupted_by);
    if (record.interrupted_by.empty()) record.interrupted_by = "a signal";
  }
  absl::Time started = absl::UnixEpoch();
  if (const std::optional<std::string> text = io.json.OptionalString("started");
      text && !absl::ParseTime(absl::RFC3339_full, *text, &started, nullptr))
    io.json.Reject("started", "is not an RFC 3339 time");
  record.started = absl::ToChronoTime(started);
  record.left_out = io.json.Object("left_out").Strings("names");
  record.changed = io.json.Object("left_out").Strings("changed");
  record.tests_left_out = static_cast<uint64_t>(
      io.json.Object("left_out")
          .Integer("tests", 0, INT64_MAX,
                   static_cast<int64_t>(record.left_out.size())));

  io.json.Objects("tests");  // Its entries are gone, but it must be an array.
  std::vector<Binary> binaries;
  io.Field("binaries", binaries);
  for (Binary& binary : binaries) catalog.AddBinary(std::move(binary));
  std::vector<NamedTest> disabled;
  io.Field("disabled", disabled);
  for (NamedTest& named : disabled) {
    named.test.selection = Selection::kDisabled;
    catalog.AddTest(std::move(named));
  }
  catalog.Finish(record);
  const auto repeated = std::adjacent_find(
      record.results.begin(), record.results.end(),
      [](const TestResult& a, const TestResult& b) {
        return a.test == b.test && a.iteration == b.iteration;
      });
  if (repeated != record.results.end())
    io.json.Reject("tests", "lists " + record.catalog.FullName(repeated->test) +
                                " twice in one iteration");

  const auto read_suites = [&](Key list, Key key, auto& by_suite) {
    for (const JsonFields& item : io.json.Objects(list)) {
      Reader inner = {item, io.reading};
      std::optional<SuiteId> suite;
      SuiteFields(inner, suite);
      if (suite) inner.Field(key, by_suite[*suite]);
    }
  };
  read_suites("suite_properties", "properties", record.suite_properties);
  read_suites("suite_overheads", "seconds", record.suite_overheads);
  io.Field("errors", record.errors);
}

}  // namespace

void WriteJsonReport(const RunRecord& record, std::ostream& out) {
  const Catalog& catalog = record.catalog;
  Writer io = {record};
  io.Field("schema", kReportSchema);
  io.Field("collection_hash", record.collection_hash.empty()
                                  ? catalog.CollectionHash()
                                  : record.collection_hash);
  RunFields(io, record);
  io.IfAny("interrupted_by", record.interrupted_by);
  io.Field("started", absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ",
                                       absl::FromChrono(record.started),
                                       absl::UTCTimeZone()));
  if (record.counts.Settled() > record.results.size())
    io.Field("omitted_tests", record.counts.Settled() - record.results.size());
  if (record.HasLeftOut()) {
    io.Group("left_out", [&](Writer& left_out) {
      left_out.Field("count", record.left_out.size());
      left_out.Field("note", LeftOutNote(record));
      left_out.Field("names", record.left_out);
      left_out.Field("tests", record.tests_left_out);
      left_out.Field("changed", record.changed);
    });
  }

  std::vector<NamedTest> disabled;
  for (TestId id = 0; id < catalog.tests.size(); ++id) {
    if (catalog.tests[id].selection == Selection::kDisabled)
      disabled.push_back(NameTest(record, id));
  }
  std::map<SuiteId, Duration> overheads;
  for (SuiteId id = 0; id < record.suite_overheads.size(); ++id) {
    if (record.suite_overheads[id]) overheads[id] = *record.suite_overheads[id];
  }
  const auto text = [&](const auto& item) { return io.Text(item); };
  const auto write_suites = [&](Key list, Key key, const auto& by_suite) {
    WriteLines(out, list, by_suite, [&](const auto& item) {
      Writer inner = {record};
      SuiteFields(inner, item.first);
      inner.Field(key, item.second);
      return inner.object.Text();
    });
  };
  out << "{" << io.object.fields();
  WriteLines(out, "binaries", catalog.binaries, text);
  WriteLines(out, "tests", record.results, text);
  WriteLines(out, "disabled", disabled, text);
  write_suites("suite_properties", "properties", record.suite_properties);
  write_suites("suite_overheads", "seconds", overheads);
  WriteLines(out, "errors", record.errors, text);
  out << "}\n";
}

absl::StatusOr<RunRecord> ParseJsonReport(absl::string_view text) {
  Reading reading;
  // A mistake is only remembered: a newer schema, which may show later in the
  // text, would be the better explanation.
  absl::Status mistake;
  const absl::StatusOr<nlohmann::json> json =
      ParseJson(text, "tests", [&](const nlohmann::json& item) {
        if (!mistake.ok()) return absl::OkStatus();
        std::vector<TestResult>& results = reading.record.results;
        const JsonFields test(item, absl::StrCat("tests[", results.size(), "]"),
                              &mistake);
        Reader io = {test, reading};
        Fields(io, results.emplace_back());
        return absl::OkStatus();
      });
  if (!json.ok()) return json.status();
  absl::Status status;
  const JsonFields root(*json, "", &status);
  if (!root.Has("schema"))
    root.Reject(
        "schema",
        "is missing, so this is not a file that --parallel_report wrote");
  if (const int64_t schema = root.Integer("schema", 1, kMostInt);
      schema > kReportSchema)
    root.Reject("schema",
                absl::StrCat(schema, " is newer than this program's (",
                             kReportSchema, "); use a newer gtest_parallel"));
  status.Update(mistake);
  Reader io = {root, reading};
  if (status.ok()) ReadRun(io);
  if (!status.ok()) return status;
  return std::move(reading.record);
}

absl::StatusOr<RunRecord> ReadJsonReport(const std::string& path) {
  const absl::StatusOr<std::string> text = os::ReadFile(path, kMaxReportBytes);
  if (!text.ok()) return text.status();
  absl::StatusOr<RunRecord> report = ParseJsonReport(*text);
  if (report.ok()) return report;
  return absl::InvalidArgumentError(absl::StrCat("cannot read the report ",
                                                 PrintableLine(path), ": ",
                                                 report.status().message()));
}

bool BeginsAsReport(absl::string_view text) {
  const absl::string_view start = text.substr(0, kKiB);
  return absl::StartsWith("{\"schema\"", start) ||
         absl::StrContains(start, "\"schema\"") ||
         absl::StrContains(start, "\"collection_hash\"");
}

}  // namespace gtest_parallel::internal
