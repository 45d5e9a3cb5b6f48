#include "gtest_parallel/model/json_input.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/model/text.h"

namespace gtest_parallel::internal {
namespace {

using Json = nlohmann::json;
using Take = std::function<absl::Status(const Json&)>;

absl::Status SyntaxError(absl::string_view text, size_t offset) {
  if (offset >= text.size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the JSON is truncated: it ends after ", Plural(text.size(), "byte")));
  }
  const absl::string_view before = text.substr(0, offset);
  const size_t line_start = before.rfind('\n') + 1;  // npos + 1 is 0.
  return absl::InvalidArgumentError(
      absl::StrCat("not valid JSON at line ",
                   std::count(before.begin(), before.end(), '\n') + 1,
                   ", column ", offset - line_start + 1));
}

// The library's own builder can neither stop at a depth nor say where an error
// lies without throwing.
class Builder final : public Json::json_sax_t {
 public:
  Builder(absl::string_view text, absl::string_view streamed_key,
          const Take& take, Json& root)
      : text_(text), streamed_key_(streamed_key), take_(take), root_(root) {}

  const absl::Status& status() const { return status_; }

  bool null() override { return Scalar(nullptr); }
  bool boolean(bool value) override { return Scalar(value); }
  bool number_integer(int64_t value) override { return Scalar(value); }
  bool number_unsigned(uint64_t value) override { return Scalar(value); }
  bool number_float(double value, const std::string& /*text*/) override {
    return Scalar(value);
  }
  bool string(std::string& value) override { return Scalar(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return Scalar(nullptr); }
  bool key(std::string& key) override {
    key_ = std::move(key);
    if (open_.size() == 1) streaming_ = take_ && key_ == streamed_key_;
    return true;
  }
  bool start_object(size_t /*size*/) override { return Open(Json::object()); }
  bool start_array(size_t /*size*/) override { return Open(Json::array()); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }
  bool parse_error(size_t bytes_read, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    status_ = SyntaxError(text_, std::max<size_t>(bytes_read, 1) - 1);
    return false;
  }

 private:
  Json& Place(Json value) {
    if (open_.empty()) return root_ = std::move(value);
    Json& parent = *open_.back();
    if (parent.is_object()) return parent[key_] = std::move(value);
    parent.push_back(std::move(value));
    return parent.back();
  }

  bool Scalar(Json value) {
    Place(std::move(value));
    return ValueEnded();
  }

  bool Open(Json container) {
    if (open_.size() >= static_cast<size_t>(kMaxJsonDepth)) {
      status_ = absl::InvalidArgumentError(absl::StrCat(
          "the JSON is nested more than ", kMaxJsonDepth, " levels deep"));
      return false;
    }
    open_.push_back(&Place(std::move(container)));
    return true;
  }

  bool Close() {
    open_.pop_back();
    return ValueEnded();
  }

  bool ValueEnded() {
    if (!streaming_ || open_.size() != 2 || !open_.back()->is_array()) {
      return true;
    }
    status_ = take_(open_.back()->back());
    open_.back()->clear();
    return status_.ok();
  }

  absl::string_view text_;
  absl::string_view streamed_key_;
  const Take& take_;
  Json& root_;
  std::vector<Json*> open_;
  std::string key_;
  bool streaming_ = false;
  absl::Status status_;
};

const Json& EmptyObject() {
  static const Json& empty = *new Json(Json::value_t::object);
  return empty;
}

}  // namespace

absl::StatusOr<Json> ParseJson(absl::string_view text) {
  return ParseJson(text, "", nullptr);
}

absl::StatusOr<Json> ParseJson(absl::string_view text, absl::string_view key,
                               const Take& take) {
  Json root;
  Builder builder(text, key, take, root);
  if (!Json::sax_parse(text.begin(), text.end(), &builder)) {
    return builder.status();
  }
  // The library takes a zero byte for the end of the text.
  if (const size_t zero = text.find('\0'); zero != absl::string_view::npos) {
    return SyntaxError(text, zero);
  }
  return root;
}

JsonFields::JsonFields(const Json& value, std::string path,
                       absl::Status* status)
    : object_(&value), path_(std::move(path)), status_(status) {
  if (value.is_object()) return;
  object_ = &EmptyObject();
  status_->Update(absl::InvalidArgumentError(
      (path_.empty() ? "the JSON" : PrintableLine(path_)) +
      " is not an object"));
}

bool JsonFields::Has(absl::string_view key) const {
  return Find(key) != nullptr;
}

void JsonFields::Require(std::initializer_list<absl::string_view> keys) const {
  for (const absl::string_view key : keys) {
    if (!Has(key)) Reject(key, "is missing");
  }
}

void JsonFields::Reject(absl::string_view key,
                        absl::string_view problem) const {
  if (!status_->ok()) return;
  *status_ = absl::InvalidArgumentError(
      PrintableLine(absl::StrCat(PathOf(key), " ", problem)));
}

std::string JsonFields::String(absl::string_view key,
                               absl::string_view fallback) const {
  return OptionalString(key).value_or(std::string(fallback));
}

std::optional<std::string> JsonFields::OptionalString(
    absl::string_view key) const {
  const Json* value = Find(key, &Json::is_string, "is not a string");
  if (value == nullptr) return std::nullopt;
  return value->get<std::string>();
}

bool JsonFields::Bool(absl::string_view key, bool fallback) const {
  const Json* value = Find(key, &Json::is_boolean, "is not true or false");
  return value == nullptr ? fallback : value->get<bool>();
}

double JsonFields::Number(absl::string_view key, double fallback) const {
  const Json* value = Find(key, &Json::is_number, "is not a number");
  return value == nullptr ? fallback : value->get<double>();
}

int JsonFields::Int(absl::string_view key, int fallback) const {
  return static_cast<int>(Integer(key, std::numeric_limits<int>::min(),
                                  std::numeric_limits<int>::max(), fallback));
}

int64_t JsonFields::Integer(absl::string_view key, int64_t least, int64_t most,
                            int64_t fallback) const {
  const Json* value = Find(key);
  if (value == nullptr) return fallback;
  const bool fits =
      value->is_number_unsigned()
          ? value->get<uint64_t>() <= std::numeric_limits<int64_t>::max()
          : value->is_number_integer();
  if (fits) {
    const auto number = value->get<int64_t>();
    if (number >= least && number <= most) return number;
  }
  Reject(key, absl::StrCat("is not a whole number from ", least, " to ", most));
  return fallback;
}

JsonFields JsonFields::Object(absl::string_view key) const {
  const Json* value = Find(key);
  return {value == nullptr ? EmptyObject() : *value, PathOf(key), status_};
}

std::vector<JsonFields> JsonFields::Objects(absl::string_view key) const {
  std::vector<JsonFields> objects;
  const Json* array = Find(key, &Json::is_array, "is not an array");
  if (array == nullptr) return objects;
  for (const Json& element : *array) {
    if (!status_->ok()) break;
    objects.emplace_back(
        element, absl::StrCat(PathOf(key), "[", objects.size(), "]"), status_);
  }
  return objects;
}

std::vector<std::string> JsonFields::Strings(absl::string_view key) const {
  std::vector<std::string> strings;
  const Json* array = Find(key, &Json::is_array, "is not an array");
  if (array == nullptr) return strings;
  for (const Json& element : *array) {
    if (!element.is_string()) {
      Reject(key, "holds something that is not a string");
      return {};
    }
    strings.push_back(element.get<std::string>());
  }
  return strings;
}

void JsonFields::ForEachObject(
    const std::function<void(const std::string&, const JsonFields&)>& visit)
    const {
  for (const auto& [key, value] : object_->get_ref<const Json::object_t&>()) {
    visit(key, value.is_object() ? JsonFields(value, PathOf(key), status_)
                                 : Object(key));
  }
}

std::vector<std::string> JsonFields::Keys() const {
  std::vector<std::string> keys;
  for (const auto& item : object_->items()) keys.push_back(item.key());
  return keys;
}

const Json* JsonFields::Find(absl::string_view key) const {
  const auto found = object_->find(std::string(key));
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

const Json* JsonFields::Find(absl::string_view key, TypeCheck is_right,
                             absl::string_view problem) const {
  const Json* value = Find(key);
  if (value == nullptr || (value->*is_right)()) return value;
  Reject(key, problem);
  return nullptr;
}

std::string JsonFields::PathOf(absl::string_view key) const {
  return absl::StrCat(path_, path_.empty() ? "" : ".", key);
}

}  // namespace gtest_parallel::internal
