#include "gtest_parallel/model/result.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {
namespace {

constexpr std::array<absl::string_view, 6> kKindNames = {
    "fails_alone",        "flaky",       "order_dependent", "needs_predecessor",
    "only_beside_others", "inconclusive"};

}  // namespace

std::string FormatPart(const Part& part) {
  return absl::StrCat(part.file.empty() ? "unknown file" : part.file,
                      part.line < 0 ? "" : absl::StrCat(":", part.line),
                      part.is_skip ? ": Skipped\n" : ": Failure\n",
                      part.message, "\n");
}

std::string ExitStatus::Describe() const {
  if (!signal.empty()) return absl::StrCat("killed by ", signal);
  if (code) return absl::StrCat("exited with status ", *code);
  return "ended with an unknown status";
}

absl::string_view Name(Diagnosis::Kind kind) {
  return kKindNames[static_cast<size_t>(kind)];
}

std::optional<Diagnosis::Kind> DiagnosisKindNamed(absl::string_view name) {
  const auto* const found =
      std::find(kKindNames.begin(), kKindNames.end(), name);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<Diagnosis::Kind>(found - kKindNames.begin());
}

void SetProperty(Properties& properties, const std::string& key,
                 std::string value) {
  const auto found =
      std::find_if(properties.begin(), properties.end(),
                   [&](const auto& entry) { return entry.first == key; });
  if (found == properties.end()) {
    properties.emplace_back(key, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

}  // namespace gtest_parallel::internal
