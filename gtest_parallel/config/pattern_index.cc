#include "gtest_parallel/config/pattern_index.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/string_view.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

// So few are sooner tried than looked up.
constexpr size_t kMostUnindexed = 16;

bool IsAscii(absl::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) {
    return absl::ascii_isascii(static_cast<unsigned char>(c));
  });
}

}  // namespace

void PatternIndex::Add(const std::string& regex, uint32_t id) {
  added_.emplace_back(regex, id);
}

void PatternIndex::Compile() {
  for (const auto& [regex, id] : added_) {
    int place = 0;
    const bool is_filtered =
        added_.size() > kMostUnindexed &&
        filter_.Add(regex, RE2::Quiet, &place) == RE2::NoError;
    (is_filtered ? filtered_ : unfiltered_).push_back(id);
  }
  if (filtered_.empty()) return;
  std::vector<std::string> literals;
  filter_.Compile(&literals);
  for (std::string& literal : literals) {
    lengths_.insert(literal.size());
    literals_.emplace(std::move(literal), static_cast<int>(literals_.size()));
  }
}

std::vector<uint32_t> PatternIndex::Candidates(absl::string_view name) const {
  std::vector<uint32_t> ids = unfiltered_;
  if (filtered_.empty()) return ids;
  // RE2 has put the literals in lower case by Unicode's rules.
  if (!IsAscii(name)) {
    ids.insert(ids.end(), filtered_.begin(), filtered_.end());
    return ids;
  }
  const std::string lower = absl::AsciiStrToLower(name);
  std::vector<int> held;
  for (const size_t length : lengths_) {
    for (size_t at = 0; at + length <= lower.size(); ++at) {
      if (const auto found = literals_.find(lower.substr(at, length));
          found != literals_.end())
        held.push_back(found->second);
    }
  }
  std::vector<int> places;
  filter_.AllPotentials(held, &places);
  for (const int place : places)
    ids.push_back(filtered_[static_cast<size_t>(place)]);
  return ids;
}

}  // namespace gtest_parallel::internal
