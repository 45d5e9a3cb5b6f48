#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "gtest_parallel/discovery/ctest/entries.h"
#include "gtest_parallel/discovery/ctest/groups.h"
#include "gtest_parallel/discovery/ctest/options.h"

namespace gtest_parallel::internal {
namespace {

using testing::ElementsAre;
using testing::Pair;

constexpr const char* kAnswer = R"({"tests": [
  {"name": "a", "command": ["/b/t", "--gtest_filter=S.A"], "properties": [{"name": "LABELS", "value": ["x"]}]},
  {"name": "own", "command": ["/b/t", "--gtest_filter=S.B"], "properties": [{"name": "TIMEOUT", "value": 0.0}]},
  {"name": "c", "command": ["/b/t", "--gtest_filter=S.C"], "properties": [{"name": "DISABLED", "value": true}]},
  {"name": "unbuilt"}]})";

TEST(Entries, ShareAGroupUnlessTheirSettingsDiffer) {
  const Entries entries = ParseEntries(kAnswer).value();
  EXPECT_EQ(entries[1]->properties->timeout, kNever);
  std::vector<std::string> names;
  const std::vector<EntryGroup> groups = GroupEntries(entries, names);
  ASSERT_EQ(groups.size(), 3);
  EXPECT_EQ(groups[0].name, "t");
  EXPECT_THAT(groups[0].members, ElementsAre(0, 2));
  EXPECT_EQ(groups[1].name, "own");
}

TEST(Entries, AreRefusedWhereverTheAnswerIsCut) {
  const std::string answer = kAnswer;
  for (size_t size = 0; size < answer.size(); ++size)
    EXPECT_FALSE(ParseEntries(answer.substr(0, size)).ok()) << size;
}

TEST(Entries, ModifyTheEnvironmentAfterSettingIt) {
  EntryProperties properties;
  properties.environment = {"A=1", "GONE", "EMPTY="};
  properties.environment_modification = {"A=set:2",
                                         "A=reset:",
                                         "A=cmake_list_prepend:0",
                                         "B=path_list_append:x:y",
                                         "C=unset:",
                                         "C=reset:",
                                         "C=string_append:=",
                                         "GONE=path_list_prepend:only"};
  EXPECT_THAT(ChangesOf(properties,
                        {{"A", "old"}, {"B", "w"}, {"C", "c"}, {"GONE", "g"}})
                  .value(),
              ElementsAre(Pair("A", "0;1"), Pair("B", "w:x:y"), Pair("C", "c="),
                          Pair("EMPTY", ""), Pair("GONE", "only")));
}

std::string Taken(std::vector<const char*> words) {
  int at = 0;
  const auto flag =
      TakeCtestFlag(words.data(), static_cast<int>(words.size()), at);
  if (!flag.ok()) return "refused";
  return *flag ? (*flag)->name + " " + (*flag)->value + " " + std::to_string(at)
               : "not CTest's";
}

TEST(CtestFlags, HaveEachSpelling) {
  EXPECT_EQ(Taken({"-LE", "x"}), "-LE x 1");
  EXPECT_EQ(Taken({"-LEx"}), "-LE x 0");
  EXPECT_EQ(Taken({"--label-regex=E"}), "-L E 0");
  EXPECT_EQ(Taken({"-j", "build"}), "-j  0");
  EXPECT_EQ(Taken({"--parallel", "4"}), "-j 4 1");
  EXPECT_EQ(Taken({"--repeat-until-fail", "2"}), "--repeat-until-fail 2 1");
  EXPECT_EQ(Taken({"-U", "build"}), "-U  0");
  EXPECT_EQ(Taken({"--union", "ON"}), "-U ON 1");
  EXPECT_EQ(Taken({"--show-only", "json-v1"}), "-N json-v1 1");
  EXPECT_EQ(Taken({"--build-dir=b"}), "--test-dir b 0");
  EXPECT_EQ(Taken({"--build-target", "all"}), "refused");
  EXPECT_EQ(Taken({"--data_dir=x"}), "not CTest's");
}

}  // namespace
}  // namespace gtest_parallel::internal
