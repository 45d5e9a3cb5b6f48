#include "gtest_parallel/report/quoted.h"

#include "absl/strings/str_replace.h"
#include "gtest_parallel/model/text.h"
#include "nlohmann/json.hpp"

namespace gtest_parallel::internal {

std::string Quoted(absl::string_view bytes) {
  return absl::StrReplaceAll(nlohmann::json(ValidUtf8(bytes)).dump(),
                             {{"<", "\\u003c"}});
}

}  // namespace gtest_parallel::internal
