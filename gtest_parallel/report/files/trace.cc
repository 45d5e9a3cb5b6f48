#include <string>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/report/files/foreign_formats.h"
#include "gtest_parallel/report/json_writer.h"
#include "gtest_parallel/report/timeline.h"
#include "gtest_parallel/report/wording.h"

namespace gtest_parallel::internal {
namespace {

// Perfetto keeps thread 0 for the kernel's idle task.
std::string Lane(int worker) {
  return absl::StrCat(R"("pid":1,"tid":)", worker + 1);
}

std::string LaneEvents(const RunRecord& record, int worker) {
  return absl::StrCat(
      ",\n{", Lane(worker), R"(,"ph":"M","name":"thread_name","args":{"name":)",
      QuoteJson(LaneName(record, worker)), "}},\n{", Lane(worker),
      R"(,"ph":"M","name":"thread_sort_index","args":{"sort_index":)", worker,
      "}}");
}

std::string AttemptFields(const RunRecord& record, const Slice& slice) {
  const TestResult& result = record.results[slice.index];
  const Attempt& attempt = result.attempts[slice.attempt];
  return absl::StrCat(
      R"("cat":"test","name":)",
      QuoteJson(record.catalog.FullName(result.test)),
      R"(,"args":{"outcome":")", Name(attempt.outcome), R"(","verdict":")",
      Name(result.verdict), R"(","attempt":)", slice.attempt + 1,
      R"(,"iteration":)", result.iteration,
      attempt.cause.empty() ? "" : R"(,"cause":)" + QuoteJson(attempt.cause),
      "}");
}

std::string Fields(const RunRecord& record, const Slice& slice) {
  if (slice.kind == Slice::Kind::kAttempt) return AttemptFields(record, slice);
  if (slice.kind == Slice::Kind::kPhase) {
    return absl::StrCat(
        R"("cat":"phase","name":)",
        QuoteJson(SpanName(record.catalog, record.spans[slice.index])));
  }
  const ProcessRecord& process = record.processes[slice.index];
  return absl::StrCat(R"("cat":"process","name":)",
                      QuoteJson(record.catalog.binaries[process.binary].name),
                      R"(,"args":{"uuid":)", QuoteJson(process.uuid), "}");
}

}  // namespace

void WriteTrace(const RunRecord& record, std::ostream& out) {
  out << "{\"traceEvents\":[\n"
      << R"({"pid":1,"ph":"M","name":"process_name","args":{"name":)"
      << QuoteJson(Reconciliation(record)) << "}}";
  int lane = -1;
  for (const Slice& slice : Timeline(record)) {
    if (slice.worker != lane) out << LaneEvents(record, slice.worker);
    lane = slice.worker;
    out << absl::StrCat(",\n{", Lane(lane), R"(,"ph":"X","ts":)", slice.start,
                        R"(,"dur":)", slice.end - slice.start, ",",
                        Fields(record, slice), "}");
  }
  out << "\n]}\n";
}

}  // namespace gtest_parallel::internal
