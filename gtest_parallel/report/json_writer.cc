#include "gtest_parallel/report/json_writer.h"

#include <algorithm>

#include "gtest_parallel/model/text.h"
#include "nlohmann/json.hpp"

namespace gtest_parallel::internal {

std::string QuoteJson(absl::string_view bytes) {
  // Each test has a dozen strings, and nearly none needs an escape.
  if (std::all_of(bytes.begin(), bytes.end(), [](char c) {
        return c >= ' ' && c <= '~' && c != '"' && c != '\\';
      })) {
    return absl::StrCat("\"", bytes, "\"");
  }
  return nlohmann::json(ValidUtf8(bytes)).dump();
}

}  // namespace gtest_parallel::internal
