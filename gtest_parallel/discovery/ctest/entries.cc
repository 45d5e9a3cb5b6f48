#include "gtest_parallel/discovery/ctest/entries.h"

#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/discovery/ctest/question.h"
#include "gtest_parallel/model/json_input.h"
#include "gtest_parallel/os/file.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

using Json = nlohmann::json;

// These differ between entries that can share a process.
bool IsOwn(const std::string& name) {
  return name == "LABELS" || name == "DISABLED" || name == "DEF_SOURCE_LINE";
}

Duration LimitOf(double seconds) {
  return seconds > 0 ? FromSeconds(seconds) : kNever;
}

EntryProperties ReadProperties(const Json& object,
                               const std::filesystem::path& tree,
                               absl::Status& status) {
  const JsonFields fields(object, "properties", &status);
  EntryProperties read;
  if (fields.Has("WORKING_DIRECTORY"))
    read.working_directory =
        os::AbsolutePath(tree / fields.String("WORKING_DIRECTORY"));
  for (const auto& [name, list] :
       {std::pair("ENVIRONMENT", &read.environment),
        std::pair("ENVIRONMENT_MODIFICATION", &read.environment_modification),
        std::pair("REQUIRED_FILES", &read.required_files),
        std::pair("PASS_REGULAR_EXPRESSION", &read.pass_regular_expression),
        std::pair("FAIL_REGULAR_EXPRESSION", &read.fail_regular_expression),
        std::pair("SKIP_REGULAR_EXPRESSION", &read.skip_regular_expression),
        std::pair("DEPENDS", &read.depends),
        std::pair("FIXTURES_SETUP", &read.fixtures_setup),
        std::pair("FIXTURES_CLEANUP", &read.fixtures_cleanup),
        std::pair("FIXTURES_REQUIRED", &read.fixtures_required),
        std::pair("RESOURCE_LOCK", &read.resource_lock)})
    *list = fields.Strings(name);
  if (fields.Has("SKIP_RETURN_CODE"))
    read.skip_return_code = fields.Int("SKIP_RETURN_CODE");
  read.will_fail = fields.Bool("WILL_FAIL");
  if (const double seconds = fields.Number("TIMEOUT", -1); seconds >= 0)
    read.timeout = LimitOf(seconds);
  const JsonFields after_match = fields.Object("TIMEOUT_AFTER_MATCH");
  read.timeout_match = after_match.Strings("regex");
  read.timeout_after_match = LimitOf(after_match.Number("timeout"));
  read.timeout_signal_name = fields.String("TIMEOUT_SIGNAL_NAME");
  if (fields.Has("TIMEOUT_SIGNAL_GRACE_PERIOD"))
    read.timeout_signal_grace_period =
        FromSeconds(fields.Number("TIMEOUT_SIGNAL_GRACE_PERIOD"));
  for (const JsonFields& group : fields.Objects("RESOURCE_GROUPS")) {
    std::vector<Requirement>& requirements =
        read.resource_groups.emplace_back();
    for (const JsonFields& one : group.Objects("requirements"))
      requirements.push_back({one.String(".type"), one.Int("slots")});
  }
  read.generated_resource_spec_file =
      fields.String("GENERATED_RESOURCE_SPEC_FILE");
  read.processor_affinity = fields.Bool("PROCESSOR_AFFINITY");
  read.run_serial = fields.Bool("RUN_SERIAL");
  read.processors = fields.Int("PROCESSORS", 1);
  read.cost = fields.Number("COST");
  for (const auto& item : object.items())
    read.all.emplace_back(
        item.key(),
        item.value().dump(-1, ' ', false, Json::error_handler_t::replace));
  return read;
}

// The tree's own bytes for each text that the JSON may have garbled. There are
// none where two texts have come to look alike.
using Spellings = std::map<std::string, std::optional<std::string>>;

// False if some text in `value` is lost.
bool Respell(const Spellings& spellings, Json& value) {
  if (value.is_string()) {
    auto& text = value.get_ref<std::string&>();
    const auto found = spellings.find(text);
    if (found == spellings.end()) return !absl::StrContains(text, "\uFFFD");
    text = found->second.value_or(text);
    return found->second.has_value();
  }
  bool is_whole = true;
  if (value.is_structured()) {
    for (Json& part : value) is_whole &= Respell(spellings, part);
  }
  return is_whole;
}

// Sets a property that came as a measurement. False if CTest would fail the
// entry for that value.
bool SetMeasured(const std::string& name, const std::string& value,
                 Json& properties) {
  if (name == "TIMEOUT_SIGNAL_GRACE_PERIOD") {
    const double seconds = std::strtod(value.c_str(), nullptr);
    if (!(seconds > 0 && seconds <= 60)) return false;
    properties[name] = seconds;
    return true;
  }
  properties[name] = value;
  return name != "TIMEOUT_SIGNAL_NAME" ||
         RE2::FullMatch(value, "SIG(INT|QUIT|TERM|USR1|USR2)");
}

class AnswerReader {
 public:
  AnswerReader(std::string tree, bool may_be_garbled)
      : tree_(std::move(tree)), may_be_garbled_(may_be_garbled) {}

  absl::Status Take(const Json& test) {
    if (!may_be_garbled_ || IsOurs(test)) return Add(test, "");
    Json respelt = test;
    const bool is_whole = Respell(spellings_, respelt);
    return Add(respelt, is_whole ? ""
                                 : "it holds bytes that are not UTF-8, which "
                                   "CTest cannot pass on; run it with ctest");
  }

  Entries& entries() { return entries_; }

 private:
  static bool IsOurs(const Json& test) {
    return test.contains("name") &&
           test["name"] == std::string(kSpellingsEntry);
  }

  absl::Status Add(const Json& test, std::string refusal) {
    absl::Status status;
    const JsonFields fields(test, "tests[]", &status);
    fields.Require({"name"});
    Json own = Json::object();
    Json shared = Json::object();
    std::vector<JsonFields> measurements;
    size_t index = 0;
    for (const JsonFields& property : fields.Objects("properties")) {
      const std::string name = property.String("name");
      if (name == "MEASUREMENT") {
        measurements = property.Objects("value");
      } else if (property.Has("value")) {
        (IsOwn(name) ? own : shared)[name] = test["properties"][index]["value"];
      }
      ++index;
    }
    for (const JsonFields& measurement : measurements) {
      const std::string key = measurement.String("measurement");
      const std::string value = measurement.String("value");
      absl::string_view name = key;
      if (IsOurs(test)) {
        const auto [spelling, is_new] =
            spellings_.emplace(value, BytesOfHex(key));
        if (!is_new) spelling->second.reset();
      } else if (absl::ConsumePrefix(&name, kPropertyPrefix) &&
                 !SetMeasured(std::string(name), value, shared)) {
        refusal = absl::StrCat("CTest takes no ", name, " of \"", value, "\"");
      }
    }
    if (IsOurs(test)) return status;
    const auto [properties, is_new] = known_.try_emplace(std::move(shared));
    if (is_new)
      properties->second = std::make_shared<EntryProperties>(
          ReadProperties(properties->first, tree_, status));
    const JsonFields own_fields(own, "properties", &status);
    entries_.push_back(std::make_shared<Entry>(
        Entry{fields.String("name"), own_fields.Strings("LABELS"),
              fields.Strings("command"), own_fields.Bool("DISABLED"),
              properties->second, std::move(refusal)}));
    return status;
  }

  const std::string tree_;
  const bool may_be_garbled_;
  Spellings spellings_;
  std::map<Json, std::shared_ptr<const EntryProperties>> known_;
  Entries entries_;
};

// False if there is no such operation.
bool Modify(absl::string_view operation, const std::string& operand,
            std::optional<std::string>& value) {
  if (operation == "set" || operation == "unset") {
    value = operation == "set" ? std::optional(operand) : std::nullopt;
    return true;
  }
  const bool appends = absl::ConsumeSuffix(&operation, "_append");
  if (!appends && !absl::ConsumeSuffix(&operation, "_prepend")) return false;
  for (const auto& [kind, separator] :
       {std::pair("string", ""), std::pair("path_list", ":"),
        std::pair("cmake_list", ";")}) {
    if (operation != kind) continue;
    const std::string old = value.value_or("");
    const char* const between = old.empty() ? "" : separator;
    value = appends ? absl::StrCat(old, between, operand)
                    : absl::StrCat(operand, between, old);
    return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<Entries> ParseEntries(absl::string_view json,
                                     const std::string& tree) {
  // CTest escapes all that is not ASCII.
  AnswerReader reader(tree, absl::StrContains(json, "\\u"));
  const absl::StatusOr<Json> rest = ParseJson(
      json, "tests", [&](const Json& test) { return reader.Take(test); });
  if (!rest.ok()) return rest.status();
  return std::move(reader.entries());
}

absl::StatusOr<VariableChanges> ChangesOf(const EntryProperties& properties,
                                          const os::Variables& inherited) {
  VariableChanges plain;
  for (const std::string& setting : properties.environment) {
    const size_t equals = setting.find('=');
    plain[setting.substr(0, equals)] =
        equals == std::string::npos ? std::nullopt
                                    : std::optional(setting.substr(equals + 1));
  }
  VariableChanges changes = plain;
  for (const std::string& step : properties.environment_modification) {
    const std::pair<std::string, std::string> variable =
        absl::StrSplit(step, absl::MaxSplits('=', 1));
    const std::pair<std::string, std::string> action =
        absl::StrSplit(variable.second, absl::MaxSplits(':', 1));
    const std::string& name = variable.first;
    if (const auto old = inherited.find(name); old != inherited.end())
      plain.emplace(name, old->second);
    std::optional<std::string>& value =
        changes.emplace(name, plain[name]).first->second;
    if (action.first == "reset") value = plain[name];
    if (!absl::StrContains(variable.second, ':') ||
        (action.first != "reset" &&
         !Modify(action.first, action.second, value)))
      return absl::InvalidArgumentError(absl::StrCat(
          "its ENVIRONMENT_MODIFICATION \"", step,
          "\" is not NAME=OPERATION:VALUE with an operation of CTest's"));
  }
  return changes;
}

std::optional<std::string> MissingFile(const EntryProperties& properties) {
  for (const std::string& file : properties.required_files) {
    if (!os::Exists(std::filesystem::path(properties.working_directory) / file))
      return file;
  }
  return std::nullopt;
}

}  // namespace gtest_parallel::internal
