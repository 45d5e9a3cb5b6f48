// Writes JSON as it goes, for the report, the trace and the page.

#ifndef GTEST_PARALLEL_REPORT_JSON_WRITER_H_
#define GTEST_PARALLEL_REPORT_JSON_WRITER_H_

#include <ostream>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"

namespace gtest_parallel::internal {

// `bytes` as a JSON string, with its quotes.
std::string QuoteJson(absl::string_view bytes);

// The text of one object, on one line.
class JsonObject {
 public:
  JsonObject() { fields_.reserve(512); }  // A test seldom needs more.

  JsonObject& Raw(absl::string_view key, const absl::AlphaNum& json) {
    absl::StrAppend(&fields_, fields_.empty() ? "\"" : ", \"", key,
                    "\": ", json);
    return *this;
  }
  JsonObject& String(absl::string_view key, absl::string_view text) {
    return Raw(key, QuoteJson(text));
  }
  JsonObject& StringIfAny(absl::string_view key, absl::string_view text) {
    return text.empty() ? *this : String(key, text);
  }
  JsonObject& Bool(absl::string_view key, bool value) {
    return Raw(key, value ? "true" : "false");
  }

  const std::string& fields() const { return fields_; }
  std::string Text() const { return absl::StrCat("{", fields_, "}"); }

 private:
  std::string fields_;
};

template <typename Items, typename Format>
std::string JsonArray(const Items& items, Format format) {
  const auto append = [&](std::string* text, const auto& item) {
    *text += format(item);
  };
  return absl::StrCat("[", absl::StrJoin(items, ", ", append), "]");
}

// A further field of an object that is being written: an array, an item a line.
template <typename Items, typename Format>
void WriteLines(std::ostream& out, absl::string_view key, const Items& items,
                Format format) {
  out << ",\n \"" << key << "\": [";
  const char* separator = "\n  ";
  for (const auto& item : items) {
    out << std::exchange(separator, ",\n  ") << format(item);
  }
  out << (items.empty() ? "]" : "\n ]");
}

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_REPORT_JSON_WRITER_H_
