#include "gtest_parallel/stacks/owners.h"

#include "absl/strings/match.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {
namespace {

// "a::F" of "std::vector<int> a::F<int, long>(int) const".
std::string BareName(const std::string& function) {
  std::string name;
  int depth = 0;
  for (const char letter : function) {
    if (letter == '<') ++depth;
    if (depth == 0 && letter == '(' && !name.empty() && name.back() != ':')
      break;
    if (depth == 0) name += letter;
    if (letter == '>' && depth > 0) --depth;
  }
  const size_t end = name.find("operator");
  return name.substr(name.rfind(' ', end) + 1);
}

}  // namespace

bool IsSystemModule(const std::string& module) {
  static const auto& system = *new RE2(
      R"(^/proc/self/fd/|(^|/)(ld-[^/]*|linux-vdso|lib(c|m|dl|rt|pthread|gcc_s|)"
      R"(stdc\+\+|c\+\+|c\+\+abi|unwind|[a-z]*san)(-[\d.]+)?)\.so[^/]*$)",
      RE2::Latin1);
  return RE2::PartialMatch(module, system);
}

bool IsUsers(const Frame& frame) {
  static const auto& names = *new RE2(
      "^((testing|gtest_parallel|std|__gnu_cxx|__sanitizer)::|_start$|__libc_|"
      "__interceptor_)",
      RE2::Latin1);
  // An inlined function's name may lack its namespace.
  static const auto& files = *new RE2(
      R"(/include/(c\+\+|gtest|gmock)/|/google(test|mock)/src/|)"
      R"(/gtest_parallel/(main\.cc|(bridge|entry|os|preload|worker)/))",
      RE2::Latin1);
  return !IsSystemModule(frame.module) &&
         !RE2::PartialMatch(BareName(frame.function), names) &&
         !RE2::PartialMatch(frame.file, files);
}

bool IsBelowTests(const Frame& frame) {
  return absl::StartsWith(BareName(frame.function),
                          "testing::internal::Handle");
}

}  // namespace gtest_parallel::internal
