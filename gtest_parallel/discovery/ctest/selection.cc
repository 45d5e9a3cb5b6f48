#include "gtest_parallel/discovery/ctest/selection.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/discovery/ctest/regex.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/file.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

std::vector<std::string> SelectingFlags(const BuildTree& tree,
                                        const CtestOptions& options) {
  std::vector<std::string> flags;
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) flags.insert(flags.end(), {name, value});
  };
  add("-R", AsRegexArgument(options.names));
  add("-E", AsRegexArgument(options.excluded_names));
  for (const std::string& label : options.labels)
    add("-L", AsRegexArgument(label));
  for (const std::string& label : options.excluded_labels)
    add("-LE", AsRegexArgument(label));
  if (!options.numbers.empty()) {
    const std::string file =
        std::filesystem::path(tree.folder()) / options.numbers;
    add("-I", os::Exists(file) ? file : options.numbers);
  }
  if (options.is_union && !flags.empty()) add("-U", "ON");
  return flags;
}

// Chooses the entries that `ctest -N` has listed.
absl::Status ReadListing(const std::string& listing, const Entries& entries,
                         std::vector<Choice>& choices) {
  std::vector<size_t> by_number;
  for (size_t index = 0; index < entries.size(); ++index) {
    if (choices[index] != Choice::kDropped) by_number.push_back(index);
  }
  const RE2 line(R"(\n  Test +#(\d+): )", RE2::Latin1);
  re2::StringPiece rest(listing);
  size_t count = 0;
  for (size_t number = 0; RE2::FindAndConsume(&rest, line, &number); ++count) {
    if (number == 0 || number > by_number.size()) break;
    const size_t index = by_number[number - 1];
    const std::string& name = entries[index]->name;
    if (absl::StartsWith({rest.data(), rest.size()}, name)) {
      rest.remove_prefix(name.size());
    } else if (entries[index]->refusal.empty()) {
      break;  // Only the name of a refused entry may have been garbled.
    }
    choices[index] = Choice::kByFlags;
  }
  if (absl::StrContains(listing, absl::StrCat("\nTotal Tests: ", count, "\n")))
    return absl::OkStatus();
  return absl::AbortedError(
      "the tree's entries changed while CTest was being asked for them; if a "
      "build is running, wait for its end");
}

void ChooseFixtures(const Entries& entries, const CtestOptions& options,
                    std::vector<Choice>& choices) {
  const Relations relations(entries);
  const auto is_found = [](const std::string& regex, const std::string& name) {
    return !regex.empty() && CmakeRegex(regex).IsFoundIn(name);
  };
  std::vector<size_t> chosen;
  for (size_t index = 0; index < entries.size(); ++index) {
    if (choices[index] == Choice::kByFlags) chosen.push_back(index);
  }
  const auto add = [&](const std::vector<size_t>& fixtures) {
    for (const size_t index : fixtures) {
      if (choices[index] != Choice::kNo) continue;
      choices[index] = Choice::kAsFixture;
      chosen.push_back(index);
    }
  };
  std::set<std::string> seen;
  for (size_t next = 0; next < chosen.size(); ++next) {
    const Entry& entry = *entries[chosen[next]];
    if (entry.disabled) continue;
    for (const std::string& fixture : entry.properties->fixtures_required) {
      if (!seen.insert(fixture).second ||
          is_found(options.without_fixtures, fixture))
        continue;
      if (!is_found(options.without_set_ups, fixture))
        add(relations.SetUpsOf(fixture));
      if (!is_found(options.without_clean_ups, fixture))
        add(relations.CleanUpsOf(fixture));
    }
  }
}

absl::Status CheckGenerator(const Entries& entries,
                            const std::vector<Choice>& choices,
                            bool has_resource_file) {
  const Entry* generator = nullptr;
  const auto refuse = [&](const std::string& cause) {
    return absl::InvalidArgumentError(
        absl::StrCat("the entry ", PrintableLine(generator->name),
                     " has GENERATED_RESOURCE_SPEC_FILE, so ", cause));
  };
  for (size_t index = 0; index < entries.size(); ++index) {
    const EntryProperties& has = *entries[index]->properties;
    if (!IsChosen(choices[index]) || has.generated_resource_spec_file.empty())
      continue;
    if (generator != nullptr)
      return refuse(PrintableLine(entries[index]->name) +
                    " cannot have it too");
    generator = entries[index].get();
    if (has.fixtures_setup.size() != 1)
      return refuse("it must set up exactly one fixture");
    if (has.generated_resource_spec_file.front() != '/')
      return refuse("that must be an absolute path");
    if (has_resource_file) return refuse("no resource file may be given");
  }
  for (size_t index = 0; generator != nullptr && index < entries.size();
       ++index) {
    const EntryProperties& has = *entries[index]->properties;
    const std::string& fixture = generator->properties->fixtures_setup.front();
    if (IsChosen(choices[index]) && !has.resource_groups.empty() &&
        std::count(has.fixtures_required.begin(), has.fixtures_required.end(),
                   fixture) == 0) {
      return refuse(absl::StrCat(PrintableLine(entries[index]->name),
                                 ", which has RESOURCE_GROUPS, must require "
                                 "its fixture ",
                                 PrintableLine(fixture)));
    }
  }
  return absl::OkStatus();
}

// Takes away the entries that wait for none, until only circles are left.
absl::Status CheckForCircles(const Entries& entries, const Relations& relations,
                             const std::vector<Choice>& choices) {
  std::vector<size_t> awaited(entries.size());
  std::vector<std::vector<size_t>> followers(entries.size());
  std::vector<size_t> free;
  for (size_t index = 0; index < entries.size(); ++index) {
    if (!IsChosen(choices[index])) continue;
    for (const size_t before :
         relations.DependenciesOf(*entries[index]->properties)) {
      if (!IsChosen(choices[before])) continue;
      followers[before].push_back(index);
      ++awaited[index];
    }
    if (awaited[index] == 0) free.push_back(index);
  }
  for (size_t next = 0; next < free.size(); ++next) {
    for (const size_t follower : followers[free[next]]) {
      if (--awaited[follower] == 0) free.push_back(follower);
    }
  }
  for (size_t index = 0; index < entries.size(); ++index) {
    if (awaited[index] > 0)
      return absl::InvalidArgumentError(absl::StrCat(
          "the entry ", PrintableLine(entries[index]->name),
          " can never start: its DEPENDS or fixtures form a cycle"));
  }
  return absl::OkStatus();
}

}  // namespace

Relations::Relations(const Entries& entries) {
  for (size_t index = 0; index < entries.size(); ++index) {
    const Entry& entry = *entries[index];
    by_name_.emplace(entry.name, index);
    for (const std::string& fixture : entry.properties->fixtures_setup)
      set_ups_.emplace(fixture, index);
    for (const std::string& fixture : entry.properties->fixtures_cleanup)
      clean_ups_.emplace(fixture, index);
  }
}

std::vector<size_t> Relations::Find(const Index& index,
                                    const std::vector<std::string>& names) {
  std::vector<size_t> found;
  for (const std::string& name : names) {
    for (auto [next, end] = index.equal_range(name); next != end; ++next)
      found.push_back(next->second);
  }
  return found;
}

absl::StatusOr<std::vector<Choice>> ChooseByFlags(const BuildTree& tree,
                                                  const Entries& entries,
                                                  const CtestOptions& options) {
  std::vector<std::string> flags = SelectingFlags(tree, options);
  std::vector<Choice> choices(entries.size(),
                              flags.empty() ? Choice::kByFlags : Choice::kNo);
  if (flags.empty()) return choices;
  if (options.names.empty() && !options.excluded_names.empty()) {
    const CmakeRegex dropped(options.excluded_names);
    for (size_t index = 0; index < entries.size(); ++index) {
      if (dropped.IsFoundIn(entries[index]->name))
        choices[index] = Choice::kDropped;
    }
  }
  // Fixtures follow from what is left when we have narrowed the choice further.
  flags.insert(flags.end(), {"-N", "-FA", "."});
  const absl::StatusOr<std::string> listing =
      tree.ctest().AskToShow(tree.custom(), flags);
  if (!listing.ok()) return listing.status();
  // CTest would go on, and select nothing or everything.
  if (absl::StrContains(*listing, "RegularExpression::compile()"))
    return absl::InvalidArgumentError(
        "CTest cannot use one of the regular expressions; if it is a long list "
        "of names, give that by --tests-from-file");
  if (absl::Status read = ReadListing(*listing, entries, choices); !read.ok())
    return read;
  return choices;
}

std::vector<size_t> NumberEntries(const std::vector<Choice>& choices) {
  std::vector<size_t> numbers;
  numbers.reserve(choices.size());
  size_t last = 0;
  for (const Choice choice : choices)
    numbers.push_back(choice == Choice::kDropped ? 0 : ++last);
  return numbers;
}

void Narrow(const Entries& entries, const CtestOptions& options,
            const std::function<bool(size_t)>& is_kept,
            std::vector<Choice>& choices) {
  for (size_t index = 0; index < entries.size(); ++index) {
    Choice& choice = choices[index];
    if (choice == Choice::kAsFixture ||
        (choice == Choice::kByFlags && !is_kept(index)))
      choice = Choice::kNo;
  }
  ChooseFixtures(entries, options, choices);
}

absl::Status CheckChoices(const Entries& entries,
                          const std::vector<Choice>& choices,
                          bool has_resource_file) {
  absl::Status status = CheckForCircles(entries, Relations(entries), choices);
  status.Update(CheckGenerator(entries, choices, has_resource_file));
  return status;
}

std::vector<size_t> SerialOrder(const Entries& entries,
                                const Relations& relations,
                                const std::vector<Choice>& choices,
                                const std::vector<double>& costs) {
  // A stack, on which an entry lies a second time below its dependencies.
  std::vector<std::pair<size_t, bool>> pending;
  for (size_t index = entries.size(); index-- > 0;)
    pending.emplace_back(index, false);
  std::stable_sort(pending.begin(), pending.end(),
                   [&](const auto& a, const auto& b) {
                     return costs[a.first] < costs[b.first];
                   });
  std::vector<size_t> order;
  std::vector<bool> is_seen(entries.size());
  while (!pending.empty()) {
    const auto [index, is_due] = pending.back();
    pending.pop_back();
    if (is_due) order.push_back(index);
    if (is_seen[index] || !IsChosen(choices[index])) continue;
    is_seen[index] = true;
    pending.emplace_back(index, true);
    std::vector<size_t> earlier =
        relations.DependenciesOf(*entries[index]->properties);
    std::sort(earlier.rbegin(), earlier.rend());
    for (const size_t before : earlier) pending.emplace_back(before, false);
  }
  return order;
}

}  // namespace gtest_parallel::internal
