#include "tools/wrapper/gtest_json.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/json_input.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

// GoogleTest writes a byte past 0x7F either as it is or as \u00XX, so its
// strings are bytes, not text. We parse them as Latin-1, and turn them back.

std::string FromLatin1(absl::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80) text += static_cast<char>(0xC0U | byte >> 6U);
    text += byte >= 0x80 ? static_cast<char>(byte & 0xBFU) : c;
  }
  return text;
}

std::string ToLatin1(const std::string& text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<unsigned char>(text[i]);
    bytes += lead == 0xC2 || lead == 0xC3
                 ? static_cast<char>(lead << 6U | (text[++i] & 0x3F))
                 : text[i];
  }
  return bytes;
}

std::optional<std::string> OptionalBytes(const JsonFields& fields,
                                         absl::string_view key) {
  const std::optional<std::string> text = fields.OptionalString(key);
  return text ? std::optional(ToLatin1(*text)) : std::nullopt;
}

std::string NameOf(const JsonFields& fields) {
  return ToLatin1(fields.String("name"));
}

// Properties stand among an object's own fields.
template <size_t N>
Properties PropertiesOf(const JsonFields& fields,
                        const std::array<absl::string_view, N>& own) {
  Properties properties;
  for (const std::string& key : fields.Keys()) {
    if (std::find(own.begin(), own.end(), key) == own.end())
      properties.emplace_back(
          ToLatin1(key),
          Abridge(ToLatin1(fields.String(key)), kMaxMessageBytes));
  }
  return properties;
}

constexpr std::array<absl::string_view, 9> kFieldsOfRun = {
    "disabled", "errors",     "failures", "name",     "random_seed",
    "tests",    "testsuites", "time",     "timestamp"};
constexpr std::array<absl::string_view, 9> kFieldsOfSuite = {
    "disabled", "errors",    "failures", "name",     "skipped",
    "tests",    "testsuite", "time",     "timestamp"};
constexpr std::array<absl::string_view, 12> kFieldsOfTest = {
    "classname", "failures", "file", "line",      "name",       "result",
    "skipped",   "status",   "time", "timestamp", "type_param", "value_param"};

// Hands each suite to `take`, and then the rest to `finish`.
absl::Status ReadSuites(absl::string_view text,
                        const std::function<void(const JsonFields&)>& take,
                        const std::function<void(const JsonFields&)>& finish) {
  absl::Status status;
  const absl::StatusOr<nlohmann::json> json = ParseJson(
      FromLatin1(text), "testsuites", [&](const nlohmann::json& suite) {
        take(JsonFields(suite, "testsuites[]", &status));
        return status;
      });
  if (!json.ok()) return json.status();
  const JsonFields root(*json, "", &status);
  root.Require({"testsuites"});
  finish(root);
  return status;
}

}  // namespace

absl::StatusOr<Catalog> ParseListing(absl::string_view text) {
  Catalog catalog;
  catalog.binaries.emplace_back().driver = Driver::kStock;
  Hash hash;
  const auto take = [&](const JsonFields& suite) {
    const std::vector<JsonFields> tests = suite.Objects("testsuite");
    if (tests.empty()) return;
    catalog.AddSuite(NameOf(suite), OptionalBytes(tests.front(), "type_param"));
    hash.Add("").Add(catalog.suites.back().name);
    for (const JsonFields& listed : tests) {
      listed.Require({"name"});
      Test& test = catalog.AddTest(
          NameOf(listed), ToLatin1(listed.String("file")), listed.Int("line"));
      test.value_param = OptionalBytes(listed, "value_param");
      hash.Add(test.name);
    }
  };
  if (absl::Status read =
          ReadSuites(text, take, [](const JsonFields& /*root*/) {});
      !read.ok())
    return read;
  catalog.binaries.front().collection_hash = hash.value();
  return catalog;
}

absl::StatusOr<BatchReport> ParseBatchReport(absl::string_view text) {
  BatchReport report;
  const auto take = [&](const JsonFields& suite) {
    const std::string name = NameOf(suite);
    report.suites.emplace_back(name, PropertiesOf(suite, kFieldsOfSuite));
    for (const JsonFields& test : suite.Objects("testsuite")) {
      if (test.String("status") != "RUN") continue;
      report.tests.emplace(
          absl::StrCat(name, ".", NameOf(test)),
          BatchReport::Entry{
              test.String("result") == "SKIPPED" && !test.Has("failures"),
              PropertiesOf(test, kFieldsOfTest)});
    }
  };
  const auto finish = [&](const JsonFields& root) {
    report.properties = PropertiesOf(root, kFieldsOfRun);
  };
  if (absl::Status read = ReadSuites(text, take, finish); !read.ok())
    return read;
  return report;
}

}  // namespace gtest_parallel::internal
