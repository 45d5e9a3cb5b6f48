#include "gtest_parallel/drivers/stock/json_results.h"

#include <algorithm>
#include <array>
#include <optional>

#include "absl/strings/ascii.h"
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

// A main may install a locale that groups digits, as in "line": 1,234. So this
// drops whatever stands between two digits outside a string.
std::string AsJson(absl::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  const auto is_digit = [bytes](size_t i) {
    return absl::ascii_isdigit(static_cast<unsigned char>(bytes[i]));
  };
  bool is_in_string = false;
  for (size_t i = 0; i < bytes.size(); ++i) {
    const bool has_next = i + 1 < bytes.size();
    if (bytes[i] == '"') {
      is_in_string = !is_in_string;
    } else if (bytes[i] == '\\' && has_next) {
      text += bytes[i++];
    } else if (!is_in_string && i > 0 && has_next && is_digit(i - 1) &&
               !is_digit(i) && is_digit(i + 1)) {
      continue;
    }
    text += bytes[i];
  }
  return FromLatin1(text);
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

// Properties are in the order of their recording, which this kind keeps.
using OrderedJson = nlohmann::ordered_json;

// Empty if there is no such string.
std::string BytesOf(const OrderedJson& object, const char* key) {
  const auto field = object.find(key);
  return field != object.end() && field->is_string()
             ? ToLatin1(field->get_ref<const std::string&>())
             : "";
}

const OrderedJson& ArrayOf(const OrderedJson& object, const char* key) {
  static const auto& none = *new OrderedJson(OrderedJson::value_t::array);
  const auto field = object.find(key);
  return field != object.end() && field->is_array() ? *field : none;
}

// Properties stand among an object's own fields.
template <size_t N>
Properties PropertiesOf(const OrderedJson& object,
                        const std::array<absl::string_view, N>& own) {
  Properties properties;
  for (auto field = object.begin(); object.is_object() && field != object.end();
       ++field) {
    if (field->is_string() &&
        std::find(own.begin(), own.end(), field.key()) == own.end()) {
      properties.emplace_back(
          ToLatin1(field.key()),
          Abridge(ToLatin1(field->get_ref<const std::string&>()),
                  kMaxMessageBytes));
    }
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

}  // namespace

absl::StatusOr<Catalog> ParseListing(absl::string_view text) {
  Catalog catalog;
  catalog.binaries.emplace_back().abilities = kStock;
  Hash hash;
  absl::Status status;
  const auto take = [&](const nlohmann::json& json) {
    const JsonFields suite(json, "testsuites[]", &status);
    const std::vector<JsonFields> tests = suite.Objects("testsuite");
    if (tests.empty()) return status;
    catalog.AddSuite(NameOf(suite), OptionalBytes(tests.front(), "type_param"));
    hash.Add("").Add(catalog.suites.back().name);
    for (const JsonFields& listed : tests) {
      listed.Require({"name"});
      Test& test = catalog.AddTest(
          NameOf(listed), ToLatin1(listed.String("file")), listed.Int("line"));
      test.value_param = OptionalBytes(listed, "value_param");
      hash.Add(test.name);
    }
    return status;
  };
  const absl::StatusOr<nlohmann::json> root =
      ParseJson(AsJson(text), "testsuites", take);
  if (!root.ok()) return root.status();
  const JsonFields fields(*root, "", &status);
  fields.Require({"testsuites"});
  // That counts all that are registered.
  catalog.binaries.front().is_listed_whole =
      static_cast<size_t>(fields.Int("tests")) == catalog.tests.size();
  if (!status.ok()) return status;
  catalog.binaries.front().collection_hash = hash.value();
  return catalog;
}

absl::StatusOr<BatchReport> ParseBatchReport(absl::string_view text) {
  // Our own reader refuses deep nesting, on which this kind would overflow the
  // stack.
  const std::string latin1 = AsJson(text);
  const auto drop = [](const nlohmann::json& /*suite*/) {
    return absl::OkStatus();
  };
  if (auto checked = ParseJson(latin1, "testsuites", drop); !checked.ok())
    return checked.status();
  const OrderedJson root =
      OrderedJson::parse(latin1, nullptr, /*allow_exceptions=*/false);
  BatchReport report;
  report.properties = PropertiesOf(root, kFieldsOfRun);
  for (const OrderedJson& suite : ArrayOf(root, "testsuites")) {
    const std::string name = BytesOf(suite, "name");
    report.suites.emplace_back(name, PropertiesOf(suite, kFieldsOfSuite));
    for (const OrderedJson& test : ArrayOf(suite, "testsuite")) {
      if (BytesOf(test, "status") != "RUN") continue;
      report.tests.emplace(
          absl::StrCat(name, ".", BytesOf(test, "name")),
          BatchReport::Entry{BytesOf(test, "result") == "SKIPPED" &&
                                 !test.contains("failures"),
                             PropertiesOf(test, kFieldsOfTest),
                             BytesOf(test, "value_param")});
    }
  }
  return report;
}

}  // namespace gtest_parallel::internal
