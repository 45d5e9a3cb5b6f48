#include "gtest_parallel/discovery/ctest/presets.h"

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "gtest_parallel/config/resources.h"
#include "gtest_parallel/config/values.h"
#include "gtest_parallel/model/json_input.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/machine.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

using Path = std::filesystem::path;

// Of includes, of inheritance, and of variables that name others.
constexpr int kDeepestPreset = 64;

struct Preset {
  nlohmann::json fields;
  Path folder;  // Of its file.
};

// Fills in what `child` lacks. Objects merge key by key. To CMake an empty text
// or list is no value, except as a variable's or as the number of jobs.
void Inherit(nlohmann::json& child, const nlohmann::json& parent,
             bool are_variables = false) {
  if (!child.is_object() || !parent.is_object()) return;
  for (const auto& item : parent.items()) {
    const auto own = child.find(item.key());
    if (own == child.end() ||
        (!are_variables && item.key() != "jobs" &&
         (*own == "" || *own == nlohmann::json::array()))) {
      child[item.key()] = item.value();
    } else {
      Inherit(*own, item.value(), item.key() == "environment");
    }
  }
}

void ExpandFileDir(nlohmann::json& value, const std::string& folder) {
  if (value.is_string()) {
    absl::StrReplaceAll({{"${fileDir}", folder}},
                        &value.get_ref<std::string&>());
  } else if (value.is_structured()) {
    for (const auto& part : value.items()) {
      // CMake 4.4 leaves variables to the older rule, whatever its manual says.
      if (part.key() != "environment") ExpandFileDir(part.value(), folder);
    }
  }
}

class PresetFiles {
 public:
  PresetFiles(Path source, const os::Variables& variables)
      : source_(std::move(source)), variables_(variables) {}

  absl::Status Load(const Path& file, int depth = 0) {
    const absl::StatusOr<std::string> text =
        os::ReadFile(file, kMaxTextFileBytes);
    absl::StatusOr<nlohmann::json> json =
        text.ok() ? ParseCmakeJson(*text) : text.status();
    if (!json.ok()) return BadInput(file.string(), json.status().message());
    absl::Status status;
    const JsonFields root(*json, file.filename(), &status);
    // Before that version, it is the folder of the preset that inherits.
    if (root.Int("version") >= 12) ExpandFileDir(*json, file.parent_path());
    for (const char* kind : {"configurePresets", "testPresets"}) {
      size_t index = 0;
      for (const JsonFields& preset : root.Objects(kind))
        presets_[{kind, preset.String("name")}] = {(*json)[kind][index++],
                                                   file.parent_path()};
    }
    if (depth > kDeepestPreset) root.Reject("include", "leads back to itself");
    for (const std::string& name : root.Strings("include")) {
      const Preset context = {nlohmann::json::object(), file.parent_path()};
      if (status.ok())
        status = Load(context.folder / Expand(name, context), depth + 1);
    }
    return status;
  }

  // With all that it inherits.
  std::optional<Preset> Find(const std::string& kind, const std::string& name,
                             int depth = 0) const {
    const auto found = presets_.find({kind, name});
    if (found == presets_.end() || depth > kDeepestPreset) return std::nullopt;
    Preset preset = found->second;
    // This goes through a lone string too.
    for (const nlohmann::json& parent_name :
         preset.fields.value("inherits", nlohmann::json())) {
      if (!parent_name.is_string()) continue;
      if (const auto parent =
              Find(kind, parent_name.get<std::string>(), depth + 1))
        Inherit(preset.fields, parent->fields);
    }
    return preset;
  }

  std::string Expand(const std::string& text, const Preset& preset,
                     int depth = 0) const {
    static const auto& macro = *new RE2(R"((?s)(.*?)\$(|env|penv)\{([^}]*)\})");
    std::string expanded;
    re2::StringPiece rest(text);
    for (std::string before, space, name;
         RE2::Consume(&rest, macro, &before, &space, &name);) {
      absl::Status unchecked;
      const JsonFields fields(preset.fields, "", &unchecked);
      const JsonFields environment = fields.Object("environment");
      expanded += before;
      if (space == "env" && environment.Has(name) && depth < kDeepestPreset) {
        expanded += Expand(environment.String(name), preset, depth + 1);
      } else if (!space.empty()) {
        expanded += os::ValueOf(variables_, name);
      } else {
        expanded += os::ValueOf({{"sourceDir", source_},
                                 {"sourceParentDir", source_.parent_path()},
                                 {"sourceDirName", source_.filename()},
                                 {"presetName", fields.String("name")},
                                 {"generator", fields.String("generator")},
                                 {"hostSystemName", os::SystemName()},
                                 {"fileDir", preset.folder},
                                 {"dollar", "$"},
                                 {"pathListSep", ":"}},
                                name);
      }
    }
    return expanded.append(rest.data(), rest.size());
  }

 private:
  const Path source_;
  const os::Variables& variables_;
  std::map<std::pair<std::string, std::string>, Preset> presets_;
};

// One field of a test preset, and the flag that it stands for.
struct PresetField {
  const char* pointer;
  const char* flag;           // It is given once for each item of a list.
  bool is_for_false = false;  // Otherwise false gives no flag.
};

constexpr std::array<PresetField, 31> kPresetFields = {{
    {"/configuration", "-C"},
    {"/overwriteConfigurationFile", "--overwrite"},
    {"/filter/include/name", "-R"},
    {"/filter/include/label", "-L"},
    {"/filter/include/useUnion", "-U"},
    {"/filter/include/index", "-I"},
    {"/filter/exclude/name", "-E"},
    {"/filter/exclude/label", "-LE"},
    {"/filter/exclude/fixtures/any", "-FA"},
    {"/filter/exclude/fixtures/setup", "-FS"},
    {"/filter/exclude/fixtures/cleanup", "-FC"},
    {"/output/outputJUnitFile", "--output-junit"},
    {"/output/outputLogFile", "-O"},
    {"/output/outputOnFailure", "--output-on-failure"},
    {"/output/quiet", "-Q"},
    {"/output/labelSummary", "--no-label-summary", true},
    {"/output/maxTestNameWidth", "--max-width"},
    {"/output/maxPassedTestOutputSize", "--test-output-size-passed"},
    {"/output/maxFailedTestOutputSize", "--test-output-size-failed"},
    {"/output/testOutputTruncation", "--test-output-truncation"},
    {"/execution/stopOnFailure", "--stop-on-failure"},
    {"/execution/jobs", "-j"},
    {"/execution/testLoad", "--test-load"},
    {"/execution/timeout", "--timeout"},
    {"/execution/scheduleRandom", "--schedule-random"},
    {"/execution/noTestsAction", "--no-tests"},
    {"/execution/showOnly", "-N"},
    {"/execution/enableFailover", "-F"},
    {"/execution/interactiveDebugging", "--interactive-debug-mode", true},
    {"/execution/resourceSpecFile", "--resource-spec-file"},
    {"/execution/testPassthroughArguments", "--"},
}};

// A preset's index, as -I takes it.
std::string NumbersOf(const nlohmann::json& index) {
  std::vector<std::string> numbers;
  for (const char* key : {"start", "end", "stride"})
    numbers.push_back(index.contains(key) ? index[key].dump() : "");
  for (const nlohmann::json& number :
       index.value("specificTests", nlohmann::json()))
    numbers.push_back(number.dump());
  return absl::StrJoin(numbers, ",");
}

}  // namespace

absl::StatusOr<TestPreset> ReadTestPreset(const std::string& source_folder,
                                          const CtestOptions& options,
                                          const os::Variables& variables) {
  const std::string& name = options.preset;
  const std::string place = "the preset " + Echo(name);
  PresetFiles files(source_folder, variables);
  std::vector<std::string> roots = {"CMakePresets.json",
                                    "CMakeUserPresets.json"};
  if (!options.presets_file.empty()) roots = {options.presets_file};
  for (const std::string& file : roots) {
    const Path path = Path(source_folder) / file;
    if (absl::Status status =
            os::Exists(path) ? files.Load(path) : absl::OkStatus();
        !status.ok())
      return status;
  }
  std::optional<Preset> test = files.Find("testPresets", name);
  if (!test)
    return BadInput(place, "the preset files have no such test preset");
  absl::Status status;
  const JsonFields fields(test->fields, place, &status);
  const std::optional<Preset> configure =
      files.Find("configurePresets", fields.String("configurePreset"));
  if (!configure) return BadInput(place, "it has no configure preset");
  const JsonFields configure_fields(configure->fields, place, &status);
  test->fields["generator"] = configure_fields.String("generator");
  if (fields.Bool("inheritConfigureEnvironment", true) &&
      configure_fields.Has("environment"))
    Inherit(test->fields, {{"environment", configure->fields["environment"]}});

  TestPreset preset;
  preset.flags.push_back(
      {"--test-dir",
       (Path(source_folder) /
        files.Expand(configure_fields.String("binaryDir"), *configure))
           .lexically_normal(),
       place});
  const JsonFields environment = fields.Object("environment");
  for (const std::string& key : environment.Keys()) {
    if (environment.Has(key))
      preset.environment[key] = files.Expand(environment.String(key), *test);
  }
  for (const auto& [pointer, flag, is_for_false] : kPresetFields) {
    const nlohmann::json::json_pointer where(pointer);
    if (!test->fields.contains(where)) continue;
    nlohmann::json values = test->fields[where];
    if ((values == false) != is_for_false ||
        (values == "default" && absl::EndsWith(pointer, "Action")))
      continue;
    if (values.is_object()) values = NumbersOf(values);
    // This goes through a lone value too.
    for (const nlohmann::json& value : values) {
      std::string text =
          value.is_string() ? value.get<std::string>() : value.dump();
      // CTest expands no macro in the entries' arguments.
      if (flag != absl::string_view("--")) text = files.Expand(text, *test);
      if (!text.empty() || values.is_array() || flag == absl::string_view("-j"))
        preset.flags.push_back({flag, text, place});
    }
  }
  if (fields.Object("output").String("verbosity", "default") != "default")
    preset.flags.push_back({"-V", "", place});
  if (const JsonFields repeat = fields.Object("execution").Object("repeat");
      repeat.Has("mode"))
    preset.flags.push_back(
        {"--repeat",
         absl::StrCat(repeat.String("mode"), ":", repeat.Int("count")), place});
  if (!status.ok()) return status;
  return preset;
}

}  // namespace gtest_parallel::internal
