#include "gtest_parallel/config/resources.h"

#include <limits>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/model/json_input.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

constexpr int kMostSlots = std::numeric_limits<int>::max();

// It becomes part of a variable's name.
bool IsResourceType(const std::string& name) {
  return RE2::FullMatch(name, "[a-z_][a-z0-9_]*");
}

}  // namespace

absl::StatusOr<nlohmann::json> ParseCmakeJson(absl::string_view text) {
  std::string strict(text);
  for (const char* extra :
       {R"(//[^\n]*|/\*.*?\*/()())", R"(,(\s*[]}])|(\d)\.0+\b)"}) {
    // Strings are matched too, and put back, so that nothing in them is
    // touched.
    RE2::GlobalReplace(
        &strict,
        RE2(absl::StrCat(R"((?s)("(?:[^"\\]|\\.)*")|)", extra), RE2::Latin1),
        R"(\1\2\3)");
  }
  return ParseJson(strict);
}

absl::StatusOr<std::vector<Resource>> ParseResourceFile(
    absl::string_view text) {
  const absl::StatusOr<nlohmann::json> json = ParseCmakeJson(text);
  if (!json.ok()) return json.status();
  absl::Status status;
  const JsonFields root(*json, "", &status);
  root.Require({"version", "local"});
  const JsonFields version = root.Object("version");
  if (version.Int("major") != 1 || version.Int("minor") != 0)
    root.Reject("version", R"(is not {"major": 1, "minor": 0})");
  const std::vector<JsonFields> machines = root.Objects("local");
  if (machines.size() > 1) root.Reject("local", "has more than one element");

  std::vector<Resource> resources;
  for (const JsonFields& machine : machines) {
    for (const std::string& key : machine.Keys()) {
      const std::string type = absl::AsciiStrToLower(key);
      if (!IsResourceType(type))
        machine.Reject(Echo(key), "is not a name of letters, digits and _");
      std::set<std::string> ids;
      for (const JsonFields& one : machine.Objects(key)) {
        one.Require({"id"});
        const std::string id = one.String("id");
        if (!RE2::FullMatch(id, R"([\w.-]+)"))
          one.Reject("id", "is not a name of letters, digits, _, - and .");
        if (!ids.insert(id).second) one.Reject("id", "is given twice");
        resources.push_back(
            {type, id,
             static_cast<int>(one.Integer("slots", 0, kMostSlots, 1))});
      }
    }
  }
  if (resources.size() > kMaxResources)
    root.Reject("local",
                absl::StrCat("has more than ", kMaxResources, " resources"));
  if (!status.ok()) return status;
  return resources;
}

absl::StatusOr<std::vector<Resource>> ReadResourceFile(
    const std::string& path) {
  const absl::StatusOr<std::string> text =
      os::ReadFile(path, kMaxTextFileBytes);
  if (!text.ok()) return text.status();
  return ParseResourceFile(*text);
}

absl::StatusOr<std::vector<Requirement>> ParseResourceGroup(
    absl::string_view text) {
  std::vector<Requirement> group;
  for (const absl::string_view word : absl::StrSplit(text, ',')) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(word, absl::MaxSplits(':', 1));
    const std::string type = absl::AsciiStrToLower(parts.first);
    const absl::StatusOr<int> slots = ParseCount(parts.second, 0, kMostSlots);
    if (!IsResourceType(type) || !slots.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "\"", Echo(word), "\" is not TYPE:SLOTS, such as gpus:1"));
    }
    group.push_back({type, *slots});
  }
  return group;
}

}  // namespace gtest_parallel::internal
