#include "gtest_parallel/code/reader.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/code/build.h"
#include "gtest_parallel/code/googletest_names.h"
#include "gtest_parallel/footprint/file_states.h"
#include "gtest_parallel/os/changes.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/program.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace code {
namespace {

// These seldom change, and the C library is at work while we mark.
bool StaysWhole(const std::string& path) {
  static const auto& of_toolchain =
      *new RE2(R"(/(ld-|lib(c|dl|pthread|stdc\+\+|gcc_s)[.-])[^/]*so[^/]*$)",
               RE2::Latin1);
  return IsOfTheSystem(path) || RE2::PartialMatch(path, of_toolchain);
}

// A sanitizer's runtime must be loaded first, and patches functions itself.
bool IsSanitized(const ElfFile& file) {
  static const auto& of_sanitizer =
      *new RE2("__(hwa|a|t|m|l|ub)san_|__sanitizer_|lib[atl]san[.]");
  const auto matches = [](std::string_view name) {
    re2::StringPiece rest(name.data(), name.size());
    return RE2::Consume(&rest, of_sanitizer);
  };
  return std::any_of(file.libraries().begin(), file.libraries().end(),
                     matches) ||
         std::any_of(
             file.dynamic_symbols().begin(), file.dynamic_symbols().end(),
             [&](const Symbol& symbol) {
               return (symbol.is_defined || symbol.binding != STB_WEAK) &&
                      BeginsWith(symbol.name, "__") && matches(symbol.name);
             });
}

std::string StampOfFile(const std::string& path) {
  return os::StampOf(path).value_or(os::FileStamp()).text;
}

class Reader final : public CodeReader {
 public:
  explicit Reader(std::shared_ptr<const os::Descriptor> library)
      : library_(std::move(library)) {}

 private:
  const os::Descriptor& library() const override { return *library_; }

  bool Suits(const std::string& program) override {
    if (StaysWhole(program)) return false;
    const std::lock_guard lock(mutex_);
    const auto [known, is_new] = suits_.try_emplace(StampOfFile(program));
    if (!is_new) return known->second;
    os::LogFile file = OpenIfRegular(program);
    if (!os::CanPreload(file, os::HeaderOf(file).value_or(os::ProgramHeader())))
      return false;
    const std::unique_ptr<ElfFile> elf = ElfFile::Open(std::move(file));
    return known->second = elf && !IsSanitized(*elf);
  }

  bool CanRead(const std::string& program) override {
    const std::string path = os::RealPath(program);
    if (!Suits(path) || os::Exists(os::kPreloadListPath)) return false;
    const std::unique_ptr<ElfFile> elf = ElfFile::Open(OpenIfRegular(path));
    return elf && elf->CanBeDivided();
  }

  bool HasSetUp(const std::string& program, const std::string& suite) override {
    const std::lock_guard lock(mutex_);
    const auto [set_ups, is_new] = set_ups_.try_emplace(program);
    if (const auto module =
            is_new ? ModuleAt(os::RealPath(program)) : nullptr) {
      for (const Part& part : module->parts) {
        if (SetsUpSuite(part.name) && !BeginsWith(part.name, "_ZN7testing"))
          set_ups->second.append(part.name);
      }
    }
    // Its fixture's name may stand between a prefix and a type's number.
    const std::vector<std::string> names = absl::StrSplit(suite, '/');
    return std::any_of(names.begin(), names.end(),
                       [&, &all = set_ups->second](const std::string& name) {
                         return Has(all, absl::StrCat(name.size(), name));
                       });
  }

  std::shared_ptr<const os::MarkOrders> OrdersFor(
      const std::vector<std::string>& files) override {
    const std::lock_guard lock(mutex_);
    return BuildOf(files);
  }

  std::shared_ptr<const os::MarkOrders> OrdersNumbered(
      uint64_t number) override {
    const std::lock_guard lock(mutex_);
    return number < numbered_.size() ? numbered_[number].lock() : nullptr;
  }

  void Add(const std::vector<std::shared_ptr<const os::FunctionMarks>>& marks,
           bool runs_named_tests, CodeSeen& seen) override {
    std::map<uint64_t, std::vector<const os::FunctionMarks*>> by_number;
    for (const auto& each : marks) {
      by_number[ValueAt<uint64_t>(each->orders().plan, 0)].push_back(
          each.get());
    }
    for (const auto& [number, own] : by_number) {
      const std::lock_guard lock(mutex_);
      numbered_[number].lock()->Add(
          own, runs_named_tests && own.front() == marks.front().get(), seen);
    }
  }

  std::optional<CodeUse> Renew(const CodeUse& use,
                               std::vector<std::string>& changed) override {
    const std::lock_guard lock(mutex_);
    if (std::exchange(last_table_, use.table) != use.table)
      last_build_ = BuildOf(use.table->files);
    return last_build_ ? last_build_->Renew(use, changed) : std::nullopt;
  }

  void Refresh() override {
    const std::lock_guard lock(mutex_);
    last_table_.reset();
  }

  // Keeps it, and as many of those before it as there is room for.
  void Keep(std::shared_ptr<const void> thing, size_t parts) {
    constexpr size_t kMostParts = 2000000;
    kept_.emplace_back(std::move(thing), parts);
    for (kept_parts_ += parts; kept_parts_ > kMostParts && kept_.size() > 4;
         kept_.pop_front())
      kept_parts_ -= kept_.front().second;
  }

  std::shared_ptr<const Module> ModuleAt(const std::string& path) {
    const std::string stamp = StampOfFile(path);
    const std::string key = stamp + path;
    if (auto known = modules_[key].lock(); known || unfit_.count(key) > 0)
      return known;
    const os::Stall stall;
    std::shared_ptr<const Module> module =
        ReadModule(path, !StaysWhole(path), decoder_);
    if (!module || module->stamp != stamp || IsSanitized(*module->file)) {
      unfit_.insert(key);
      return nullptr;
    }
    modules_[key] = module;
    Keep(module, module->parts.size());
    return module;
  }

  // Null if none of the files can be divided, or one cannot be read at all.
  std::shared_ptr<Build> BuildOf(const std::vector<std::string>& files) {
    std::string key = "build";
    for (const std::string& file : files)
      absl::StrAppend(&key, "\n", StampOfFile(file), file);
    if (auto known = builds_[key].lock(); known || unfit_.count(key) > 0)
      return known;
    Program::Modules modules;
    size_t parts = 0;
    for (const std::string& file : files) {
      if (modules.emplace_back(ModuleAt(file)) == nullptr) return nullptr;
      parts += modules.back()->parts.size();
    }
    const os::Stall stall;
    auto build = std::make_shared<Build>(std::move(modules), numbered_.size());
    if (!build->HasSites()) {
      unfit_.insert(key);
      return nullptr;
    }
    builds_[key] = numbered_.emplace_back(build);
    Keep(build, parts);
    return build;
  }

  const std::shared_ptr<const os::Descriptor> library_;
  std::mutex mutex_;
  Decoder decoder_;
  std::map<std::string, bool> suits_;           // By stamp.
  std::map<std::string, std::string> set_ups_;  // Each program's symbols.
  // By the stamps and paths of their files.
  std::map<std::string, std::weak_ptr<const Module>> modules_;
  std::map<std::string, std::weak_ptr<Build>> builds_;
  std::set<std::string> unfit_;
  std::vector<std::weak_ptr<Build>> numbered_;  // Their marks keep them too.
  std::deque<std::pair<std::shared_ptr<const void>, size_t>> kept_;
  size_t kept_parts_ = 0;
  std::shared_ptr<const CodeTable> last_table_;
  std::shared_ptr<Build> last_build_;
};

}  // namespace
}  // namespace code

std::shared_ptr<CodeReader> MakeCodeReader(
    std::shared_ptr<const os::Descriptor> library) {
  return library ? std::make_shared<code::Reader>(std::move(library)) : nullptr;
}

}  // namespace gtest_parallel::internal
