#include "gtest_parallel/history/format.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/json_input.h"
#include "nlohmann/json.hpp"

namespace gtest_parallel::internal {
namespace {

constexpr int kVersion = 1;
constexpr absl::string_view kFormatName = "gtest_parallel history";
// The mark comes first, so that it is in whatever is left of a cut file.
constexpr absl::string_view kOpening = R"({"format":"gtest_parallel history",)";

std::optional<Duration> ReadSeconds(const JsonFields& fields,
                                    absl::string_view key) {
  if (!fields.Has(key)) return std::nullopt;
  // Sums of hints must not overflow: this is some twelve days.
  constexpr double kLongest = 1e6;
  return FromSeconds(std::min(fields.Number(key), kLongest));
}

SuiteHistory ReadSuite(const JsonFields& fields) {
  SuiteHistory suite;
  suite.overhead = ReadSeconds(fields, "overhead");
  suite.quick_mean = ReadSeconds(fields, "quick_mean");
  fields.Object("tests").ForEachObject(
      [&](const std::string& name, const JsonFields& test) {
        suite.tests.emplace_hint(
            suite.tests.end(), name,
            TestHistory{ReadSeconds(test, "seconds"), test.Bool("failed"),
                        test.String("entry")});
      });
  return suite;
}

nlohmann::json SuiteJson(const SuiteHistory& suite) {
  nlohmann::json json = nlohmann::json::object();
  if (suite.overhead.has_value()) json["overhead"] = ToSeconds(*suite.overhead);
  if (suite.quick_mean.has_value())
    json["quick_mean"] = ToSeconds(*suite.quick_mean);
  for (const auto& [name, test] : suite.tests) {
    nlohmann::json& entry = json["tests"][name];
    if (test.elapsed.has_value()) entry["seconds"] = ToSeconds(*test.elapsed);
    if (test.failed) entry["failed"] = true;
    if (!test.entry.empty()) entry["entry"] = test.entry;
  }
  return json;
}

// A power cut can leave a file of the right length that is all zeros.
bool IsOurRemnant(absl::string_view text) {
  return absl::StartsWith(kOpening, text.substr(0, kOpening.size())) ||
         text.find_first_not_of('\0') == absl::string_view::npos;
}

}  // namespace

ParsedHistory ParseHistory(absl::string_view text) {
  using State = ParsedHistory::State;
  if (absl::StripAsciiWhitespace(text).empty()) return {};
  const absl::StatusOr<nlohmann::json> json = ParseJson(text);
  if (!json.ok())
    return {IsOurRemnant(text) ? State::kDamaged : State::kForeign, {}};
  absl::Status status;
  const JsonFields root(*json, "", &status);
  if (root.String("format") != kFormatName) return {State::kForeign, {}};
  const double version = root.Number("version");
  if (version > kVersion) return {State::kNewer, {}};

  ParsedHistory parsed;
  root.Object("binaries")
      .ForEachObject([&](const std::string& name, const JsonFields& suites) {
        BinaryHistory& binary = parsed.binaries[name];
        suites.ForEachObject(
            [&](const std::string& suite, const JsonFields& fields) {
              binary[suite] = ReadSuite(fields);
            });
      });
  root.Object("not_forked")
      .ForEachObject([&](const std::string& path, const JsonFields& program) {
        parsed.not_forked[path] = program.String("file");
      });
  if (version != kVersion || !status.ok()) return {State::kDamaged, {}};
  return parsed;
}

std::string FormatHistory(const BinaryHistories& binaries,
                          const NotForked& not_forked) {
  nlohmann::json json = nlohmann::json::object();
  for (const auto& [name, binary] : binaries) {
    nlohmann::json& suites = json[name] = nlohmann::json::object();
    for (const auto& [suite_name, suite] : binary)
      suites[suite_name] = SuiteJson(suite);
  }
  nlohmann::json programs;
  for (const auto& [path, identity] : not_forked)
    programs[path]["file"] = identity;
  const auto text = [](const nlohmann::json& value) {
    return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  };
  return absl::StrCat(
      kOpening, "\"version\":", kVersion, ",\"binaries\":", text(json),
      not_forked.empty() ? "" : ",\"not_forked\":" + text(programs), "}\n");
}

}  // namespace gtest_parallel::internal
