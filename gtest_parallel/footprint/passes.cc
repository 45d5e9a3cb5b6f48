// The file has a line for each fact, list of facts and pass, with tabs between
// its escaped fields. A list or a pass refers to earlier lines by their
// numbers. The last line is a hash of all the others.

#include "gtest_parallel/footprint/passes.h"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

constexpr const char* kPassesEnding = ".passed";
constexpr const char* kPassesFormat = "gtest_parallel passes 2\n";
constexpr size_t kHashDigits = 16;

class PassesWriter {
 public:
  explicit PassesWriter(FileStates& states) : states_(states) {}

  void Add(const std::string& key, const Footprint& footprint) {
    const std::string files = NumberOf(footprint.files);
    const std::string variables = NumberOf(footprint.variables);
    AddLine({"pass", key, footprint.command, files, variables, footprint.round,
             footprint.escape, footprint.needs_privileges ? "set-uid" : ""});
  }

  std::string Text() const { return text_ + Hash().Add(text_).Hex(); }

 private:
  void AddLine(std::initializer_list<absl::string_view> fields) {
    for (const absl::string_view field : fields)
      absl::StrAppend(&text_, absl::CEscape(field), "\t");
    text_.back() = '\n';
  }

  size_t NumberOf(const Fact* fact) {
    const auto [known, is_new] = facts_.try_emplace(fact, facts_.size());
    if (is_new) {
      const FileDigest file = states_.DigestKnownOf(fact->name);
      AddLine({"fact", std::string(1, static_cast<char>(fact->kind)),
               fact->name, fact->state, file.stamp, file.digest});
    }
    return known->second;
  }

  std::string NumberOf(const Facts* list) {
    const auto [known, is_new] = lists_.try_emplace(list, lists_.size());
    if (is_new) {
      std::string numbers;
      for (const Fact* fact : *list)
        absl::StrAppend(&numbers, NumberOf(fact), " ");
      AddLine({"list", numbers});
    }
    return absl::StrCat(known->second);
  }

  FileStates& states_;
  std::string text_ = kPassesFormat;
  std::map<const Fact*, size_t> facts_;
  std::map<const Facts*, size_t> lists_;
};

template <typename Item>
const Item* Numbered(const std::vector<const Item*>& items,
                     absl::string_view number) {
  size_t index = 0;
  return absl::SimpleAtoi(number, &index) && index < items.size() ? items[index]
                                                                  : nullptr;
}

}  // namespace

Passes LoadPasses(const std::string& history_file, FactStore& store,
                  FileStates& states) {
  const std::string text =
      os::ReadFile(history_file + kPassesEnding, kMaxHistoryBytes).value_or("");
  if (!absl::StartsWith(text, kPassesFormat)) return {};
  const absl::string_view lines(text.data(), text.size() - kHashDigits);
  if (!absl::EndsWith(text, Hash().Add(lines).Hex())) return {};

  Facts facts;
  std::vector<const Facts*> lists;
  FileDigests digests;
  Passes passes;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    std::vector<std::string> fields;
    for (const absl::string_view field : absl::StrSplit(line, '\t'))
      absl::CUnescape(field, &fields.emplace_back());
    fields.resize(8);
    if (fields[0] == "fact") {
      facts.push_back(store.Keep(
          Fact{static_cast<Fact::Kind>(fields[1][0]), fields[2], fields[3]}));
      if (!fields[5].empty()) digests[fields[2]] = {fields[4], fields[5]};
    } else if (fields[0] == "list") {
      Facts list;
      for (const absl::string_view number :
           absl::StrSplit(fields[1], ' ', absl::SkipEmpty())) {
        if (list.emplace_back(Numbered(facts, number)) == nullptr) return {};
      }
      lists.push_back(store.Keep(std::move(list)));
    } else if (fields[0] == "pass") {
      const Footprint& footprint =
          passes[fields[1]] = {fields[2],
                               Numbered(lists, fields[3]),
                               Numbered(lists, fields[4]),
                               fields[5],
                               fields[6],
                               !fields[7].empty()};
      if (footprint.files == nullptr || footprint.variables == nullptr)
        return {};
    }
  }
  states.Learn(digests);
  return passes;
}

absl::Status SavePasses(
    const std::string& history_file,
    const std::map<std::string, std::optional<Footprint>>& news,
    FactStore& store, FileStates& states) {
  const std::string path = history_file + kPassesEnding;
  const auto is_pass = [](const auto& each) { return each.second.has_value(); };
  if (!os::Exists(path) && std::none_of(news.begin(), news.end(), is_pass))
    return absl::OkStatus();
  const absl::StatusOr<os::Descriptor> lock = os::LockFolderOf(path);
  if (!lock.ok()) return lock.status();
  Passes passes = LoadPasses(history_file, store, states);
  for (const auto& [key, footprint] : news) {
    passes.erase(key);
    if (footprint) passes[key] = *footprint;
  }
  PassesWriter writer(states);
  for (const auto& [key, footprint] : passes) writer.Add(key, footprint);
  return os::WriteAtomically(path, os::Access::kOwnerOnly,
                             [&](std::ostream& out) { out << writer.Text(); });
}

void ForgetPasses(const std::string& history_file) {
  os::RemoveFile(history_file + kPassesEnding);
}

}  // namespace gtest_parallel::internal
