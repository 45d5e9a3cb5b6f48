#include "gtest_parallel/report/files/json_reader.h"

#include <algorithm>
#include <limits>
#include <map>
#include <memory>
#include <unordered_map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"
#include "gtest_parallel/model/json_input.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/report/files/catalog_builder.h"

namespace gtest_parallel::internal {
namespace {

constexpr int64_t kMostCount = int64_t{1} << 53;
constexpr int kMostInt = std::numeric_limits<int>::max();

uint64_t ReadCount(const JsonFields& fields, absl::string_view key) {
  return static_cast<uint64_t>(fields.Integer(key, 0, kMostCount));
}

Duration ReadSeconds(const JsonFields& fields, absl::string_view key) {
  const double seconds = fields.Number(key);
  if (seconds < 0 || seconds > ToSeconds(kLongestReportedTime)) {
    fields.Reject(key, "is not a time that a run can take");
    return Duration::zero();
  }
  return FromSeconds(seconds);
}

template <typename Enum>
Enum ReadName(const JsonFields& fields, absl::string_view key,
              std::optional<Enum> (*named)(absl::string_view)) {
  fields.Require({key});
  const std::string name = fields.String(key);
  const std::optional<Enum> value = named(name);
  if (!value) {
    fields.Reject(
        key, absl::StrCat("has the unknown value \"", Abridge(name, 80), "\""));
  }
  return value.value_or(Enum());
}

Properties ReadProperties(const JsonFields& owner) {
  Properties properties;
  for (const JsonFields& fields : owner.Objects("properties")) {
    fields.Require({"name", "value"});
    properties.emplace_back(fields.String("name"), fields.String("value"));
  }
  return properties;
}

std::optional<Diagnosis> ReadDiagnosis(const JsonFields& owner) {
  if (!owner.Has("diagnosis")) return std::nullopt;
  const JsonFields fields = owner.Object("diagnosis");
  return Diagnosis{ReadName(fields, "kind", DiagnosisKindNamed),
                   fields.Strings("culprits"), fields.String("explanation"),
                   fields.Strings("rerun_flags")};
}

std::vector<Stack> ReadStacks(const JsonFields& owner) {
  std::vector<Stack> stacks;
  for (const JsonFields& stack : owner.Objects("stacks")) {
    stacks.push_back({stack.Int("thread"), {}});
    for (const JsonFields& frame : stack.Objects("frames")) {
      uint64_t address = 0;
      if (!absl::SimpleHexAtoi(frame.String("address", "0"), &address))
        frame.Reject("address", "is not a hexadecimal number");
      stacks.back().frames.push_back(
          {frame.String("function"), frame.String("file"), frame.Int("line"),
           frame.String("module"), address, frame.Bool("inlined"),
           frame.Bool("user")});
    }
  }
  return stacks;
}

Part ReadPart(const JsonFields& fields, bool is_skip) {
  return {is_skip,
          fields.String("file"),
          fields.Int("line", -1),
          fields.String("message"),
          fields.Strings("trace"),
          static_cast<size_t>(fields.Integer("output_offset", 0, kMostInt))};
}

std::vector<Part> ReadParts(const JsonFields& attempt, size_t output_size) {
  std::vector<Part> parts;
  const std::vector<JsonFields> failures = attempt.Objects("failures");
  size_t taken = 0;
  const auto take_failures = [&](uint64_t end) {
    while (taken < std::min<uint64_t>(end, failures.size())) {
      parts.push_back(ReadPart(failures[taken++], false));
    }
  };
  for (const JsonFields& skip : attempt.Objects("skips")) {
    take_failures(ReadCount(skip, "after_failures"));
    parts.push_back(ReadPart(skip, true));
  }
  take_failures(failures.size());
  size_t position = 0;
  for (Part& part : parts) {
    position = std::clamp(part.output_position, position, output_size);
    part.output_position = position;
  }
  return parts;
}

NamedTest ReadNamedTest(const JsonFields& fields) {
  fields.Require({"binary", "name"});
  const std::string name = fields.String("name");
  NamedTest named;
  named.binary = fields.String("binary");
  named.suite = fields.String("suite", name.substr(0, name.find('.')));
  if (absl::StartsWith(name, named.suite + ".")) {
    named.test.name = name.substr(named.suite.size() + 1);
  } else {
    fields.Reject("name", "is not of the form Suite.Name");
  }
  named.type_param = fields.OptionalString("type_param");
  named.file = fields.String("file");
  named.position = fields.Integer("position", 0, kMostInt);
  named.test.line = fields.Int("line");
  named.test.value_param = fields.OptionalString("value_param");
  if (fields.Has("entry")) {
    named.test.entry = std::make_shared<Entry>(Entry{
        fields.String("entry"), fields.Strings("labels"), {}, false, nullptr});
  }
  return named;
}

Binary ReadBinary(const JsonFields& fields) {
  fields.Require({"name"});
  Binary binary;
  binary.name = fields.String("name");
  binary.path = fields.String("path", binary.name);
  binary.rerun_arguments = fields.Strings("rerun_arguments");
  binary.launcher = fields.Strings("launcher");
  binary.folder = fields.String("folder");
  binary.environment = fields.Strings("environment");
  for (const Abilities& known : {kStock, kCommand}) {
    if (fields.String("main") == known.main) binary.abilities = known;
  }
  binary.googletest_minor =
      fields.Int("googletest_minor", binary.googletest_minor);
  if (!absl::SimpleHexAtoi(fields.String("collection_hash", "0"),
                           &binary.collection_hash)) {
    fields.Reject("collection_hash", "is not a hexadecimal number");
  }
  if (fields.Has("start_up")) binary.start_up = ReadSeconds(fields, "start_up");
  return binary;
}

RunError ReadError(const JsonFields& fields, RunStatus status) {
  fields.Require({"message"});
  // A run that merely failed had no worker error.
  const bool assertion = fields.Has("kind") ? fields.String("kind") == "failure"
                                            : status == RunStatus::kFailed;
  RunError error;
  if (assertion) error.kind = RunError::Kind::kFailure;
  error.worker = fields.String("worker");
  error.binary = fields.String("binary");
  error.phase = fields.String("phase");
  error.message = fields.String("message");
  if (fields.Has("failure")) {
    error.part = ReadPart(fields.Object("failure"), false);
    error.part->output_position = 0;
  }
  error.output = fields.String("output");
  error.sanitizer_reports = fields.Strings("sanitizer_reports");
  error.stacks = ReadStacks(fields);
  error.occurrences =
      static_cast<uint64_t>(fields.Integer("occurrences", 1, kMostCount, 1));
  error.diagnosis = ReadDiagnosis(fields);
  return error;
}

Counts ReadCounts(const JsonFields& root) {
  const JsonFields fields = root.Object("counts");
  fields.Require({"selected"});
  Counts counts;
  counts.selected = ReadCount(fields, "selected");
  for (const Verdict verdict : kAllVerdicts) {
    counts[verdict] = ReadCount(fields, Name(verdict));
  }
  const JsonFields totals = root.Object("totals");
  counts.reruns = ReadCount(totals, "reruns");
  counts.subtests = ReadCount(totals, "subtests");
  counts.failed_subtests = ReadCount(totals, "failed_subtests");
  return counts;
}

void ReadRun(const JsonFields& root, RunRecord& record) {
  root.Require({"collection_hash", "shard", "counts", "tests", "errors"});
  record.status = ReadName(root, "status", RunStatusNamed);
  if (record.status == RunStatus::kInterrupted) {
    record.interrupted_by = root.String("interrupted_by");
    if (record.interrupted_by.empty()) record.interrupted_by = "a signal";
  }
  const JsonFields shard = root.Object("shard");
  shard.Require({"index", "total"});
  record.shard.total = static_cast<int>(shard.Integer("total", 1, kMostInt, 1));
  record.shard.index =
      static_cast<int>(shard.Integer("index", 0, record.shard.total - 1));
  record.balance_hash = shard.String("balance_hash");
  record.split_hash = shard.String("split_hash");
  if (shard.Has("all_tests"))
    record.tests_in_all_shards = ReadCount(shard, "all_tests");
  record.bazel_target = root.String("bazel_target");
  record.counts = ReadCounts(root);
  record.run_id = root.String("run_id");
  absl::Time started = absl::UnixEpoch();
  if (root.Has("started") &&
      !absl::ParseTime(absl::RFC3339_full, root.String("started"), &started,
                       nullptr)) {
    root.Reject("started", "is not an RFC 3339 time");
  }
  record.started = absl::ToChronoTime(started);
  record.elapsed = ReadSeconds(root, "seconds");
  record.workers = static_cast<int>(root.Integer("workers", 0, kMostInt, 1));
  record.filter = root.String("filter", "*");
  record.also_run_disabled = root.Bool("also_run_disabled");
  record.shuffled = root.Bool("shuffled");
  record.seed = static_cast<int>(root.Integer("seed", 0, kMostInt));
  record.repeat = root.Integer("repeat", -kMostCount, kMostCount, 1);
  record.fail_on_flaky = root.Bool("fail_on_flaky");
  record.left_out = root.Object("left_out").Strings("names");
  record.warnings = root.Strings("warnings");
  record.properties = ReadProperties(root);
}

class Reader {
 public:
  // A mistake is only remembered: a newer schema, which may show later in the
  // text, would be the better explanation.
  void TakeTest(const nlohmann::json& entry) {
    if (!status_.ok()) return;
    const JsonFields fields(
        entry, absl::StrCat("tests[", record_.results.size(), "]"), &status_);
    TestResult& result = record_.results.emplace_back();
    result.test = TestOf(ReadNamedTest(fields));
    result.iteration = fields.Integer("iteration", 0, kMostCount);
    result.verdict = ReadName(fields, "verdict", VerdictNamed);
    result.reason = fields.String("reason");
    result.diagnosis = ReadDiagnosis(fields);
    result.is_set_aside = fields.Bool("set_aside");
    for (const JsonFields& attempt : fields.Objects("attempts")) {
      result.attempts.push_back(ReadAttempt(attempt));
    }
  }

  absl::StatusOr<StatedReport> Finish(const nlohmann::json& json) {
    const JsonFields root(json, "", &status_);
    ReadRun(root, record_);
    root.Objects("tests");  // Its entries are gone, but it must be an array.
    for (const JsonFields& fields : root.Objects("binaries")) {
      catalog_.AddBinary(ReadBinary(fields));
    }
    for (const JsonFields& fields : root.Objects("disabled")) {
      NamedTest named = ReadNamedTest(fields);
      named.test.selection = Selection::kDisabled;
      catalog_.AddTest(std::move(named));
    }
    std::vector<int64_t> positions = catalog_.Finish(record_);
    RejectRepeatedEntries(root);
    for (const JsonFields& fields : root.Objects("suite_properties")) {
      if (const std::optional<SuiteId> suite = SuiteOf(fields)) {
        record_.suite_properties[*suite] = ReadProperties(fields);
      }
    }
    for (const JsonFields& fields : root.Objects("suite_overheads")) {
      if (const std::optional<SuiteId> suite = SuiteOf(fields))
        record_.suite_overheads[*suite] = ReadSeconds(fields, "seconds");
    }
    for (const JsonFields& fields : root.Objects("errors")) {
      record_.errors.push_back(ReadError(fields, record_.status));
      record_.errors.back().suite = SuiteOf(fields);
    }
    std::string hash = root.String("collection_hash");
    if (!status_.ok()) return status_;
    return StatedReport{std::move(record_), std::move(hash),
                        std::move(positions)};
  }

 private:
  TestId TestOf(NamedTest named) {
    const auto [entry, is_new] = tests_.try_emplace(named.Identity());
    if (is_new) entry->second = catalog_.AddTest(std::move(named));
    return entry->second;
  }

  std::optional<SuiteId> SuiteOf(const JsonFields& fields) const {
    if (!fields.Has("suite")) return std::nullopt;
    return catalog_.FindSuite(fields.String("binary"), fields.String("suite"));
  }

  ProcessId ProcessOf(const JsonFields& fields, const Attempt& attempt) {
    const std::string name = fields.String("worker", "gw0");
    absl::string_view digits = name;
    int worker = 0;
    if (!absl::ConsumePrefix(&digits, "gw") ||
        !absl::SimpleAtoi(digits, &worker) || worker < 0 ||
        worker > kMaxWorkers) {
      fields.Reject("worker", "is not a worker's name, such as gw0");
    }
    const std::string uuid = fields.String("worker_uuid");
    const auto [entry, is_new] = processes_.try_emplace(
        {worker, uuid}, static_cast<ProcessId>(record_.processes.size()));
    if (is_new) record_.processes.push_back({worker, 0, uuid, kNever, {}});
    ProcessRecord& process = record_.processes[entry->second];
    process.start = std::min(process.start, attempt.start);
    process.end = std::max(process.end, attempt.start + attempt.elapsed);
    return entry->second;
  }

  Attempt ReadAttempt(const JsonFields& fields) {
    Attempt attempt;
    attempt.outcome = ReadName(fields, "outcome", OutcomeNamed);
    attempt.start = ReadSeconds(fields, "start");
    attempt.elapsed = ReadSeconds(fields, "seconds");
    attempt.process = ProcessOf(fields, attempt);
    attempt.tests_before = static_cast<uint32_t>(fields.Integer(
        "tests_before", 0, std::numeric_limits<uint32_t>::max()));
    attempt.exit.signal = fields.String("signal");
    if (fields.Has("exit_status")) {
      attempt.exit.code = fields.Int("exit_status");
    }
    attempt.cause = fields.String("cause");
    attempt.output = fields.String("output");
    attempt.parts = ReadParts(fields, attempt.output.size());
    for (const JsonFields& subtest : fields.Objects("subtests")) {
      attempt.subtests.push_back(
          {subtest.String("name"), ReadName(subtest, "outcome", OutcomeNamed)});
    }
    attempt.properties = ReadProperties(fields);
    attempt.sanitizer_reports = fields.Strings("sanitizer_reports");
    attempt.stacks = ReadStacks(fields);
    record_.processes[attempt.process].temp_folder =
        fields.String("temp_folder");
    return attempt;
  }

  void RejectRepeatedEntries(const JsonFields& root) const {
    const auto repeated = std::adjacent_find(
        record_.results.begin(), record_.results.end(),
        [](const TestResult& a, const TestResult& b) {
          return a.test == b.test && a.iteration == b.iteration;
        });
    if (repeated == record_.results.end()) return;
    root.Reject("tests",
                absl::StrCat("lists ", record_.catalog.FullName(repeated->test),
                             " twice in one iteration"));
  }

  absl::Status status_;
  RunRecord record_;
  CatalogBuilder catalog_;
  std::unordered_map<std::string, TestId> tests_;
  std::map<std::pair<int, std::string>, ProcessId> processes_;
};

absl::Status CheckSchema(const nlohmann::json& json) {
  absl::Status status;
  const JsonFields root(json, "", &status);
  if (!root.Has("schema")) {
    root.Reject("schema",
                "is missing, so this is not a file that --parallel_report "
                "wrote");
  }
  const int64_t schema = root.Integer("schema", 1, kMostInt);
  if (schema > kReportSchema) {
    root.Reject("schema",
                absl::StrCat(schema, " is newer than this program's (",
                             kReportSchema, "); use a newer gtest_parallel"));
  }
  return status;
}

}  // namespace

absl::StatusOr<StatedReport> ParseStatedReport(absl::string_view text) {
  Reader reader;
  const absl::StatusOr<nlohmann::json> json =
      ParseJson(text, "tests", [&reader](const nlohmann::json& entry) {
        reader.TakeTest(entry);
        return absl::OkStatus();
      });
  if (!json.ok()) return json.status();
  if (absl::Status status = CheckSchema(*json); !status.ok()) return status;
  return reader.Finish(*json);
}

bool BeginsAsReport(absl::string_view text) {
  const absl::string_view start = text.substr(0, kKiB);
  return absl::StartsWith("{\"schema\"", start) ||
         absl::StrContains(start, "\"schema\"") ||
         absl::StrContains(start, "\"collection_hash\"");
}

absl::StatusOr<StatedReport> ReadStatedReport(const std::string& path) {
  const absl::StatusOr<std::string> text = os::ReadFile(path, kMaxReportBytes);
  if (!text.ok()) return text.status();
  absl::StatusOr<StatedReport> report = ParseStatedReport(*text);
  if (report.ok()) return report;
  return absl::InvalidArgumentError(absl::StrCat("cannot read the report ",
                                                 PrintableLine(path), ": ",
                                                 report.status().message()));
}

}  // namespace gtest_parallel::internal
