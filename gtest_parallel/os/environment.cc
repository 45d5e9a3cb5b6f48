#include "gtest_parallel/os/environment.h"

#include <cstdlib>
#include <string_view>

// POSIX has no header that declares it.
extern "C" char** environ;  // NOLINT(readability-redundant-declaration)

namespace gtest_parallel::internal::os {

std::optional<std::string> GetVariable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

void SetVariable(const std::string& name, const std::string& value) {
  setenv(name.c_str(), value.c_str(), 1);
}

void UnsetVariable(const std::string& name) { unsetenv(name.c_str()); }

std::string ValueOf(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second;
}

bool IsUnderBazel(const Variables& variables) {
  // Bazel 4 has no BAZEL_TEST, and others set TEST_SRCDIR or TEST_TMPDIR alone.
  return !ValueOf(variables, "TEST_SRCDIR").empty() &&
         !(ValueOf(variables, "TEST_TARGET").empty() &&
           ValueOf(variables, "TEST_WORKSPACE").empty());
}

Variables AllVariables() {
  Variables variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

}  // namespace gtest_parallel::internal::os
