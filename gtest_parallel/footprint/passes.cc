// After its first line the file is made of fields, each its length, a colon and
// its bytes. It has two sections, each after a hash of it. In a section, a word
// opens each fact, list of facts, table of code, use of code and pass. Each
// refers to earlier ones by their numbers.

#include "gtest_parallel/footprint/passes.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

constexpr const char* kPassesEnding = ".passed";
constexpr const char* kPassesFormat = "gtest_parallel passes 3\n";

void AppendFields(std::string& bytes,
                  std::initializer_list<absl::AlphaNum> fields) {
  for (const absl::AlphaNum& field : fields)
    absl::StrAppend(&bytes, field.size(), ":", field);
}

uint64_t HashOfSection(absl::string_view bytes) {
  return std::hash<std::string_view>()({bytes.data(), bytes.size()});
}

// After a fault, every field is empty.
class FieldReader {
 public:
  explicit FieldReader(absl::string_view bytes) : rest_(bytes) {}

  absl::string_view View() {
    const size_t colon = rest_.find(':');
    size_t size = 0;
    is_sound_ &= colon != absl::string_view::npos &&
                 absl::SimpleAtoi(rest_.substr(0, colon), &size) &&
                 size < rest_.size() - colon;
    if (!is_sound_) return rest_ = "";
    const absl::string_view field = rest_.substr(colon + 1, size);
    rest_.remove_prefix(colon + 1 + size);
    return field;
  }
  std::string Text() { return std::string(View()); }
  uint64_t Number() {
    uint64_t number = 0;
    is_sound_ &= absl::SimpleAtoi(View(), &number);
    return is_sound_ ? number : 0;
  }
  template <typename Item>
  Item OneOf(const std::vector<Item>& items) {
    const uint64_t index = Number();
    is_sound_ &= index < items.size();
    return is_sound_ ? items[index] : Item();
  }
  // A number, and then so many of what `read` reads.
  template <typename Read>
  auto List(const Read& read) {
    std::vector<decltype(read())> list;
    for (uint64_t left = Number(); left > 0 && is_sound_; --left)
      list.push_back(read());
    return list;
  }
  absl::string_view Section() {
    const uint64_t hash = Number();
    const absl::string_view bytes = View();
    is_sound_ &= hash == HashOfSection(bytes);
    return bytes;
  }

  bool is_sound() const { return is_sound_; }
  bool HasMore() const { return is_sound_ && !rest_.empty(); }

 private:
  absl::string_view rest_;
  bool is_sound_ = true;
};

class SectionWriter {
 public:
  explicit SectionWriter(FileStates& states) : states_(states) {}

  void Add(const PassKey& key, const Footprint& pass) {
    std::string code;
    for (const CodeUse& use : pass.code) AppendFields(code, {NumberOf(use)});
    const size_t files = NumberOf(*pass.files);
    const size_t variables = NumberOf(*pass.variables);
    AppendFields(bytes_, {"pass", key.first, key.second, pass.command, files,
                          variables, pass.tests, pass.round, pass.escape,
                          pass.needs_privileges ? 1 : 0, pass.code.size()});
    bytes_ += code;
  }

  const std::string& bytes() const { return bytes_; }

 private:
  size_t NumberOf(const Fact& fact) {
    const auto [known, is_new] = facts_.try_emplace(&fact, facts_.size());
    if (is_new) {
      const FileDigest file = states_.DigestKnownOf(fact.name);
      AppendFields(bytes_, {"fact", static_cast<int>(fact.kind), fact.name,
                            fact.state, file.stamp, file.digest});
    }
    return known->second;
  }

  size_t NumberOf(const Facts& list) {
    const auto [known, is_new] = lists_.try_emplace(&list, lists_.size());
    if (is_new) {
      std::string numbers;
      for (const Fact* fact : list) AppendFields(numbers, {NumberOf(*fact)});
      AppendFields(bytes_, {"list", list.size()});
      bytes_ += numbers;
    }
    return known->second;
  }

  size_t NumberOf(const CodeTable& table) {
    const auto [known, is_new] = tables_.try_emplace(&table, tables_.size());
    if (is_new) {
      AppendFields(bytes_,
                   {"code", table.parts, table.usual, table.files.size()});
      for (const std::string& file : table.files) AppendFields(bytes_, {file});
    }
    return known->second;
  }

  size_t NumberOf(const CodeUse& use) {
    const size_t table = NumberOf(*use.table);
    const auto [known, is_new] =
        uses_.try_emplace({table, *use.differences}, uses_.size());
    if (is_new) AppendFields(bytes_, {"use", table, *use.differences});
    return known->second;
  }

  FileStates& states_;
  std::string bytes_;
  std::map<const Fact*, size_t> facts_;
  std::map<const Facts*, size_t> lists_;
  std::map<const CodeTable*, size_t> tables_;
  std::map<std::pair<size_t, std::string_view>, size_t> uses_;
};

}  // namespace

PassFile::PassFile(const std::string& history_file, FactStore& store,
                   FileStates& states)
    : history_file_(history_file), store_(store), states_(states) {
  const std::string bytes =
      os::ReadFile(history_file + kPassesEnding, kMaxReportBytes).value_or("");
  absl::string_view rest = bytes;
  if (!absl::ConsumePrefix(&rest, kPassesFormat)) return;
  FieldReader in(rest);
  const absl::string_view wholes = in.Section();
  const absl::string_view tests = in.Section();
  if (!in.is_sound()) return;
  wholes_.bytes = std::string(wholes);
  tests_.bytes = std::string(tests);
}

PassFile::Passes& PassFile::Read(Section& section) {
  if (section.passes) return *section.passes;
  Passes& passes = section.passes.emplace();
  const std::string bytes = std::move(section.bytes);
  FieldReader in(bytes);
  Facts facts;
  std::vector<const Facts*> lists;
  std::vector<std::shared_ptr<const CodeTable>> tables;
  std::vector<CodeUse> uses;
  FileDigests digests;
  while (in.HasMore()) {
    const absl::string_view word = in.View();
    if (word == "fact") {
      facts.push_back(store_.Keep(
          Fact{static_cast<Fact::Kind>(in.Number()), in.Text(), in.Text()}));
      FileDigest file = {in.Text(), in.Text()};
      if (!file.digest.empty()) digests[facts.back()->name] = std::move(file);
    } else if (word == "list") {
      lists.push_back(store_.Keep(in.List([&] { return in.OneOf(facts); })));
    } else if (word == "code") {
      auto table = std::make_shared<CodeTable>();
      table->parts = in.Text();
      table->usual = in.Number();
      table->files = in.List([&] { return in.Text(); });
      tables.push_back(std::move(table));
    } else if (word == "use") {
      uses.push_back(
          {in.OneOf(tables), std::make_shared<std::string>(in.Text())});
    } else {
      Footprint& pass =
          passes.try_emplace(passes.end(), {in.Text(), in.Text()})->second;
      pass.command = in.Text();
      pass.files = in.OneOf(lists);
      pass.variables = in.OneOf(lists);
      pass.tests = in.Number();
      pass.round = in.Text();
      pass.escape = in.Text();
      pass.needs_privileges = in.Number() != 0;
      pass.code = in.List([&] { return in.OneOf(uses); });
    }
  }
  if (!in.is_sound()) passes.clear();
  if (in.is_sound()) states_.Learn(digests);
  return passes;
}

const Footprint* PassFile::Find(const PassKey& key) {
  const Passes& passes = Read(key.second.empty() ? wholes_ : tests_);
  const auto pass = passes.find(key);
  return pass == passes.end() ? nullptr : &pass->second;
}

absl::Status PassFile::Save(const PassNews& news) const {
  const std::string path = history_file_ + kPassesEnding;
  const auto is_pass = [](const auto& each) { return each.second.has_value(); };
  if (!os::Exists(path) &&
      std::none_of(news.passes.begin(), news.passes.end(), is_pass))
    return absl::OkStatus();
  const absl::StatusOr<os::Descriptor> lock = os::LockFolderOf(path);
  if (!lock.ok()) return lock.status();
  PassFile now(history_file_, store_, states_);
  Passes& wholes = now.Read(now.wholes_);
  Passes& tests = now.Read(now.tests_);
  for (const std::string& whole : news.complete)
    tests.erase(tests.lower_bound({whole, ""}),
                tests.lower_bound({whole + '\0', ""}));
  for (const auto& [key, footprint] : news.passes) {
    Passes& passes = key.second.empty() ? wholes : tests;
    passes.erase(key);
    if (footprint) passes[key] = *footprint;
  }
  std::string bytes = kPassesFormat;
  for (const Passes* passes : {&wholes, &tests}) {
    SectionWriter writer(states_);
    for (const auto& [key, footprint] : *passes) writer.Add(key, footprint);
    AppendFields(bytes, {HashOfSection(writer.bytes()), writer.bytes()});
  }
  return os::WriteAtomically(path, os::Access::kOwnerOnly,
                             [&](std::ostream& out) { out << bytes; });
}

void PassFile::Remove() const { os::RemoveFile(history_file_ + kPassesEnding); }

}  // namespace gtest_parallel::internal
