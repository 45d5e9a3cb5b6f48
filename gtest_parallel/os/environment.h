#ifndef GTEST_PARALLEL_OS_ENVIRONMENT_H_
#define GTEST_PARALLEL_OS_ENVIRONMENT_H_

#include <map>
#include <optional>
#include <string>

namespace gtest_parallel::internal::os {

using Variables = std::map<std::string, std::string>;

// Absent if the variable is not set or is empty.
std::optional<std::string> GetVariable(const std::string& name);
void SetVariable(const std::string& name, const std::string& value);
void UnsetVariable(const std::string& name);
Variables AllVariables();

// Empty if it is not set.
std::string ValueOf(const Variables& variables, const std::string& name);

// Whether they are those of a test that Bazel runs.
bool IsUnderBazel(const Variables& variables);

}  // namespace gtest_parallel::internal::os

#endif  // GTEST_PARALLEL_OS_ENVIRONMENT_H_
