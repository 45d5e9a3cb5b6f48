#include "gtest_parallel/coordinator/command_hash.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/hash.h"

namespace gtest_parallel::internal {
namespace {

void AddRules(const std::vector<Rule>& rules, Hash& hash) {
  for (const Rule& rule : rules) {
    hash.Add(rule.tests);
    for (const auto& [key, value] : rule.keys) hash.Add(key).Add(value);
  }
}

}  // namespace

std::string HashOfCommand(const Job& job, const Target& target,
                          const Entry* entry) {
  const Settings& settings = job.settings;
  const GoogleTestFlags& flags = job.flags;
  Hash hash;
  hash.Add(absl::StrCat(flags.repeat, flags.shuffle ? " shuffled" : "",
                        flags.also_run_disabled ? " disabled" : "",
                        settings.assume_gtest ? " assumed" : ""))
      .Add(absl::StrCat(settings.timeout.value.count(), " ",
                        settings.setup_timeout.value_or(Duration()).count(),
                        " ", target.policy.entry_limit.count(), " ",
                        settings.timeout_scale.value, " ", settings.max_output))
      .Add(absl::StrCat(static_cast<int>(settings.isolation.value), " ",
                        static_cast<int>(settings.launch)));
  for (const Resource& resource :
       settings.resources.value_or(std::vector<Resource>()))
    hash.Add(resource.type).Add(resource.id).Add(absl::StrCat(resource.slots));
  AddRules(settings.rules, hash.Add(settings.resources ? "resources" : ""));
  const auto add = [&](const std::vector<std::string>& words) {
    hash.Add(absl::StrCat(words.size()));
    for (const std::string& word : words) hash.Add(word);
  };
  hash.Add(target.PathOf(".")).Add(target.path);
  add(target.launcher);
  add(target.gtest_flags);
  add(target.arguments);
  if (entry == nullptr) return hash.Hex();
  AddRules(target.rules, hash);
  add(entry->labels);
  for (const auto& [name, value] : entry->properties->all)
    hash.Add(name).Add(value);
  return hash.Hex();
}

}  // namespace gtest_parallel::internal
