#include "gtest_parallel/footprint/comparer.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "gtest_parallel/os/file.h"

namespace gtest_parallel::internal {
namespace {

std::string ShownPath(const std::string& path) {
  return absl::StrCat("`", absl::StripPrefix(path, os::RealPath(".") + "/"),
                      "`");
}

}  // namespace

const Comparer::ListNow& Comparer::Now(const Facts& facts) {
  const auto [known, is_new] = lists_now_.try_emplace(&facts);
  ListNow& now = known->second;
  if (!is_new) return now;
  Facts renewed = facts;
  for (const Fact*& fact : renewed) {
    const auto [state, is_unknown] = states_now_.try_emplace(fact);
    if (is_unknown) state->second = states_.StateOf(fact->kind, fact->name);
    if (state->second == fact->state) continue;
    if (fact->kind == Fact::Kind::kWritten) {
      now.changes.lost_output = ShownPath(fact->name);
    } else if (fact->kind == Fact::Kind::kLoaded &&
               FileStates::AreAlikeButForContent(fact->state, state->second)) {
      now.rebuilt.push_back(ShownPath(fact->name));
      fact = store_.Keep(Fact{fact->kind, fact->name, state->second});
    } else {
      now.changes.names.push_back(ShownPath(fact->name));
    }
  }
  if (!now.rebuilt.empty()) now.facts = store_.Keep(std::move(renewed));
  return now;
}

const Comparer::UseNow& Comparer::Now(const CodeUse& use) {
  const auto [known, is_new] = uses_now_.try_emplace(use.differences.get());
  UseNow& now = known->second;
  if (is_new) {
    now.recorded = use;
    now.same = code_->Renew(use, now.changed);
  }
  return now;
}

FileChanges Comparer::Compare(const Footprint& footprint) {
  const ListNow& now = Now(*footprint.files);
  FileChanges changes = now.changes;
  if (now.rebuilt.empty() || !changes.names.empty() ||
      !changes.lost_output.empty())
    return changes;
  if (code_ == nullptr || footprint.code.empty()) return {now.rebuilt, "", {}};
  Footprint renewed = footprint;
  renewed.files = now.facts;
  for (CodeUse& use : renewed.code) {
    const UseNow& code = Now(use);
    if (!code.same)
      return {code.changed.empty() ? now.rebuilt : code.changed, "", {}};
    use = *code.same;
  }
  changes.renewed = std::move(renewed);
  return changes;
}

void Comparer::Forget() {
  states_now_.clear();
  lists_now_.clear();
  uses_now_.clear();
  if (code_ != nullptr) code_->Refresh();
}

}  // namespace gtest_parallel::internal
