#include "gtest_parallel/report/files/json_report.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/report/json_writer.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

std::string Strings(const std::vector<std::string>& strings) {
  return JsonArray(strings, QuoteJson);
}

// An array, because the order of properties shows in the XML.
std::string PropertiesText(const Properties& properties) {
  return JsonArray(properties, [](const auto& entry) {
    return JsonObject()
        .String("name", entry.first)
        .String("value", entry.second)
        .Text();
  });
}

std::string DiagnosisText(const Diagnosis& diagnosis) {
  return JsonObject()
      .String("kind", Name(diagnosis.kind))
      .Raw("culprits", Strings(diagnosis.culprits))
      .String("explanation", diagnosis.explanation)
      .ArrayIfAny("rerun_flags", Strings(diagnosis.rerun_flags))
      .Text();
}

std::string FrameText(const Frame& frame) {
  return JsonObject()
      .String("function", frame.function)
      .String("file", frame.file)
      .Raw("line", frame.line)
      .String("module", frame.module)
      .String("address", absl::StrCat("0x", absl::Hex(frame.address)))
      .Bool("inlined", frame.is_inlined)
      .Bool("user", frame.is_users)
      .Text();
}

std::string StackText(const Stack& stack) {
  return JsonObject()
      .Raw("thread", stack.thread)
      .Raw("frames", JsonArray(stack.frames, FrameText))
      .Text();
}

JsonObject PartObject(const Part& part, size_t output_offset) {
  JsonObject object;
  object.String("file", part.file)
      .Raw("line", part.line)
      .String("message", part.message)
      .Raw("trace", Strings(part.trace));
  if (output_offset > 0) object.Raw("output_offset", output_offset);
  return object;
}

bool IsInsideCharacter(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
}

void AddParts(const Attempt& attempt, JsonObject& object) {
  std::vector<JsonObject> failures;
  std::vector<JsonObject> skips;
  const absl::string_view output = attempt.output;
  // Offsets are into the output as it is written, where bad bytes have grown.
  size_t position = 0;
  size_t offset = 0;
  for (const Part& part : attempt.parts) {
    size_t next = std::clamp(part.output_position, position, output.size());
    while (next < output.size() && IsInsideCharacter(output[next])) ++next;
    offset += ValidUtf8(output.substr(position, next - position)).size();
    position = next;
    (part.is_skip ? skips : failures).push_back(PartObject(part, offset));
    if (part.is_skip) skips.back().Raw("after_failures", failures.size());
  }
  const auto text = [](const JsonObject& part) { return part.Text(); };
  object.Raw("failures", JsonArray(failures, text))
      .ArrayIfAny("skips", JsonArray(skips, text));
}

std::string SubtestText(const Subtest& subtest) {
  return JsonObject()
      .String("name", subtest.name)
      .String("outcome", Name(subtest.outcome))
      .Text();
}

std::string AttemptText(const RunRecord& record, const Attempt& attempt) {
  const ProcessRecord& process = record.processes[attempt.process];
  const ExitStatus& exit = attempt.exit;
  JsonObject object;
  object.String("outcome", Name(attempt.outcome))
      .String("worker", WorkerName(process.worker))
      .String("worker_uuid", process.uuid)
      .Raw("tests_before", attempt.tests_before)
      .Seconds("start", attempt.start)
      .Seconds("seconds", attempt.elapsed)
      .Raw("signal", exit.signal.empty() ? "null" : QuoteJson(exit.signal))
      .Raw("exit_status", exit.code ? absl::StrCat(*exit.code) : "null")
      .StringIfAny("cause", attempt.cause)
      .String("output", attempt.output)
      .Raw("subtests", JsonArray(attempt.subtests, SubtestText));
  AddParts(attempt, object);
  return object.ArrayIfAny("properties", PropertiesText(attempt.properties))
      .ArrayIfAny("sanitizer_reports", Strings(attempt.sanitizer_reports))
      .ArrayIfAny("stacks", JsonArray(attempt.stacks, StackText))
      .StringIfAny("temp_folder", process.temp_folder)
      .Text();
}

JsonObject TestObject(const Catalog& catalog, TestId id, int64_t position) {
  const Test& test = catalog.tests[id];
  const Suite& suite = catalog.SuiteOf(id);
  JsonObject object;
  object.String("binary", catalog.BinaryOf(id).name)
      .String("name", catalog.FullName(id));
  if (suite.name.find('.') != std::string::npos) {
    object.String("suite", suite.name);
  }
  object.String("file", catalog.files[test.file])
      .Raw("line", test.line)
      .Raw("position", position);
  if (test.value_param) object.String("value_param", *test.value_param);
  if (suite.type_param) object.String("type_param", *suite.type_param);
  if (test.entry)
    object.String("entry", test.entry->name)
        .Raw("labels", Strings(test.entry->labels));
  return object;
}

std::string ResultText(const RunRecord& record, const TestResult& result,
                       int64_t position) {
  const auto attempt_text = [&](const Attempt& attempt) {
    return AttemptText(record, attempt);
  };
  JsonObject object = TestObject(record.catalog, result.test, position);
  object.Raw("iteration", result.iteration)
      .String("verdict", Name(result.verdict))
      .StringIfAny("reason", result.reason)
      .Raw("attempts", JsonArray(result.attempts, attempt_text));
  if (result.is_set_aside) object.Bool("set_aside", true);
  if (result.diagnosis) {
    object.Raw("diagnosis", DiagnosisText(*result.diagnosis));
  }
  return object.Text();
}

std::string ErrorText(const RunRecord& record, const RunError& error) {
  const bool assertion = error.kind == RunError::Kind::kFailure;
  JsonObject object;
  object.String("kind", assertion ? "failure" : "worker_error")
      .String("worker", error.worker)
      .String("phase", error.phase)
      .String("message", error.message);
  if (error.suite) {
    const Suite& suite = record.catalog.suites[*error.suite];
    object.String("binary", record.catalog.binaries[suite.binary].name)
        .String("suite", suite.name);
  } else {
    object.StringIfAny("binary", error.binary);
  }
  if (error.part) object.Raw("failure", PartObject(*error.part, 0).Text());
  if (error.diagnosis) object.Raw("diagnosis", DiagnosisText(*error.diagnosis));
  return object.StringIfAny("output", error.output)
      .ArrayIfAny("sanitizer_reports", Strings(error.sanitizer_reports))
      .ArrayIfAny("stacks", JsonArray(error.stacks, StackText))
      .Raw("occurrences", error.occurrences)
      .Text();
}

std::string BinaryText(const Binary& binary) {
  JsonObject object;
  object.String("name", binary.name)
      .String("path", binary.path)
      .Raw("rerun_arguments", Strings(binary.rerun_arguments))
      .Raw("launcher", Strings(binary.launcher))
      .StringIfAny("folder", binary.folder)
      .ArrayIfAny("environment", Strings(binary.environment))
      .String("main", binary.abilities.main)
      .Raw("googletest_minor", binary.googletest_minor)
      .String("collection_hash", absl::StrCat(absl::Hex(binary.collection_hash,
                                                        absl::kZeroPad16)));
  if (binary.start_up) object.Seconds("start_up", *binary.start_up);
  return object.Text();
}

std::string ShardText(const RunRecord& record) {
  JsonObject object;
  object.Raw("index", record.shard.index)
      .Raw("total", record.shard.total)
      .StringIfAny("balance_hash", record.balance_hash)
      .StringIfAny("split_hash", record.split_hash);
  if (record.tests_in_all_shards)
    object.Raw("all_tests", *record.tests_in_all_shards);
  return object.Text();
}

JsonObject SuiteObject(const Catalog& catalog, SuiteId id) {
  const Suite& suite = catalog.suites[id];
  return JsonObject()
      .String("binary", catalog.binaries[suite.binary].name)
      .String("suite", suite.name);
}

std::string CountsText(const Counts& counts) {
  JsonObject object;
  object.Raw("selected", counts.selected);
  for (const Verdict verdict : kAllVerdicts) {
    object.Raw(Name(verdict), counts[verdict]);
  }
  return object.Text();
}

JsonObject RunObject(const RunRecord& record,
                     absl::string_view collection_hash) {
  const Counts& counts = record.counts;
  JsonObject object;
  object.Raw("schema", kReportSchema)
      .String("status", Name(record.status))
      .StringIfAny("interrupted_by", record.interrupted_by)
      .String("collection_hash", collection_hash)
      .Raw("seed", record.seed)
      .Raw("shard", ShardText(record))
      .StringIfAny("bazel_target", record.bazel_target)
      .Raw("counts", CountsText(counts))
      .Raw("totals", JsonObject()
                         .Raw("reruns", counts.reruns)
                         .Raw("subtests", counts.subtests)
                         .Raw("failed_subtests", counts.failed_subtests)
                         .Text());
  if (counts.Settled() > record.results.size()) {
    object.Raw("omitted_tests", counts.Settled() - record.results.size());
  }
  if (!record.left_out.empty()) {
    object.Raw("left_out", JsonObject()
                               .Raw("count", record.left_out.size())
                               .String("note", LeftOutNote(record))
                               .Raw("names", Strings(record.left_out))
                               .Text());
  }
  object.String("run_id", record.run_id)
      .String("started", absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ",
                                          absl::FromChrono(record.started),
                                          absl::UTCTimeZone()))
      .Seconds("seconds", record.elapsed)
      .Raw("workers", record.workers)
      .String("filter", record.filter)
      .Bool("also_run_disabled", record.also_run_disabled)
      .Bool("shuffled", record.shuffled)
      .Raw("repeat", record.repeat)
      .Bool("fail_on_flaky", record.fail_on_flaky)
      .Raw("warnings", Strings(record.warnings))
      .ArrayIfAny("properties", PropertiesText(record.properties));
  return object;
}

void Write(const RunRecord& record, absl::string_view collection_hash,
           const std::vector<int64_t>& positions, std::ostream& out) {
  const Catalog& catalog = record.catalog;
  std::vector<TestId> disabled;
  for (TestId id = 0; id < catalog.tests.size(); ++id) {
    if (catalog.tests[id].selection == Selection::kDisabled) {
      disabled.push_back(id);
    }
  }
  const auto result_text = [&](const TestResult& result) {
    return ResultText(record, result, positions[result.test]);
  };
  const auto test_text = [&](TestId id) {
    return TestObject(catalog, id, positions[id]).Text();
  };
  const auto suite_text = [&](const auto& entry) {
    return SuiteObject(catalog, entry.first)
        .Raw("properties", PropertiesText(entry.second))
        .Text();
  };
  const auto error_text = [&](const RunError& error) {
    return ErrorText(record, error);
  };
  out << "{" << RunObject(record, collection_hash).fields();
  WriteLines(out, "binaries", catalog.binaries, BinaryText);
  WriteLines(out, "tests", record.results, result_text);
  WriteLines(out, "disabled", disabled, test_text);
  WriteLines(out, "suite_properties", record.suite_properties, suite_text);
  std::vector<SuiteId> set_up;
  for (SuiteId id = 0; id < record.suite_overheads.size(); ++id) {
    if (record.suite_overheads[id]) set_up.push_back(id);
  }
  WriteLines(out, "suite_overheads", set_up, [&](SuiteId id) {
    return SuiteObject(catalog, id)
        .Seconds("seconds", *record.suite_overheads[id])
        .Text();
  });
  WriteLines(out, "errors", record.errors, error_text);
  out << "}\n";
}

}  // namespace

void WriteJsonReport(const RunRecord& record, std::ostream& out) {
  const Catalog& catalog = record.catalog;
  std::vector<int64_t> positions(catalog.tests.size());
  for (BinaryId binary = 0; binary < catalog.binaries.size(); ++binary) {
    const auto [first, end] = catalog.TestsOf(binary);
    std::iota(positions.begin() + first, positions.begin() + end, 0);
  }
  Write(record, catalog.CollectionHash(), positions, out);
}

void WriteStatedReport(const StatedReport& report, std::ostream& out) {
  Write(report.record, report.collection_hash, report.positions, out);
}

}  // namespace gtest_parallel::internal
