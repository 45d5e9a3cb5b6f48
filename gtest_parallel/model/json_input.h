// Reads JSON that came from outside, without exceptions and without trust.
//
//   absl::StatusOr<nlohmann::json> json = ParseJson(text);
//   if (!json.ok()) return json.status();
//   absl::Status status;
//   const JsonFields root(*json, "", &status);
//   root.Require({"name"});
//   std::string name = root.String("name");
//   for (const JsonFields& item : root.Objects("items")) item.Int("line", -1);
//   if (!status.ok()) return status;  // "items[2].line is not a whole number…"

#ifndef GTEST_PARALLEL_MODEL_JSON_INPUT_H_
#define GTEST_PARALLEL_MODEL_JSON_INPUT_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "nlohmann/json.hpp"

namespace gtest_parallel::internal {

// Refuses nesting past kMaxJsonDepth as soon as it is met. The error says
// "truncated", or gives a line and a column.
absl::StatusOr<nlohmann::json> ParseJson(absl::string_view text);

// As above, but each element of the root object's array `key` is handed to
// `take` and dropped, so that a long array costs no memory. It is empty in the
// result. An error from `take` ends the parse.
absl::StatusOr<nlohmann::json> ParseJson(
    absl::string_view text, absl::string_view key,
    const std::function<absl::Status(const nlohmann::json&)>& take);

// The typed fields of one object. A field that is absent or null gives the
// fallback. So does one of the wrong type, and the first such mistake is kept
// in `*status`, so that a reader checks once, at its end.
class JsonFields {
 public:
  // `path` names the object in errors, and is empty for the root. `value` and
  // `status` must outlive this and every JsonFields that comes from it.
  JsonFields(const nlohmann::json& value, std::string path,
             absl::Status* status);

  bool Has(absl::string_view key) const;
  void Require(std::initializer_list<absl::string_view> keys) const;
  // Records "<path>.<key> <problem>", unless there is an error already.
  void Reject(absl::string_view key, absl::string_view problem) const;

  std::string String(absl::string_view key,
                     absl::string_view fallback = "") const;
  std::optional<std::string> OptionalString(absl::string_view key) const;
  bool Bool(absl::string_view key, bool fallback = false) const;
  double Number(absl::string_view key, double fallback = 0) const;
  int Int(absl::string_view key, int fallback = 0) const;
  // A whole number from `least` to `most`.
  int64_t Integer(absl::string_view key, int64_t least, int64_t most,
                  int64_t fallback = 0) const;

  // These are empty where the field is absent.
  JsonFields Object(absl::string_view key) const;
  std::vector<JsonFields> Objects(absl::string_view key) const;
  std::vector<std::string> Strings(absl::string_view key) const;
  // Calls `visit` with each key, in their order, and the object that it holds.
  void ForEachObject(const std::function<void(const std::string&,
                                              const JsonFields&)>& visit) const;
  // This object's keys, sorted.
  std::vector<std::string> Keys() const;

 private:
  using TypeCheck = bool (nlohmann::json::*)() const noexcept;

  const nlohmann::json* Find(absl::string_view key) const;
  const nlohmann::json* Find(absl::string_view key, TypeCheck is_right,
                             absl::string_view problem) const;
  std::string PathOf(absl::string_view key) const;

  const nlohmann::json* object_;  // An empty one if there is none.
  std::string path_;
  absl::Status* status_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_MODEL_JSON_INPUT_H_
