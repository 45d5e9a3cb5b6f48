// The public header's functions.

#include <exception>
#include <utility>

#include "gtest_parallel/bridge/shared.h"
#include "gtest_parallel/gtest_parallel.h"

namespace gtest_parallel {
namespace internal {

const Bridge& OwnBridge() {
  static const Bridge bridge = {OwnStartup(), OwnInventory(), OwnListener(),
                                OwnRunner()};
  return bridge;
}

Engine& OwnEngine() {
  static Engine& engine = NewEngine(OwnBridge());
  return engine;
}

bool AddAnnotation(const char* text, const char* file, int line) {
  OwnEngine().AddRule(text, file, line);
  return true;
}

SubtestScope::SubtestScope(const char* file, int line,
                           const testing::Message& name)
    : trace_(file, line, name.GetString()),
      id_(OwnEngine().BeginSubtest(name.GetString())),
      exceptions_in_flight_(std::uncaught_exceptions()) {}

SubtestScope::~SubtestScope() {
  OwnEngine().EndSubtest(id_,
                         std::uncaught_exceptions() > exceptions_in_flight_);
}

}  // namespace internal

void Init(int* argc, char** argv) {
  internal::OwnEngine().Init(argc, argv, /*takes_j=*/false);
}

int RunAllTests() { return internal::OwnEngine().RunAllTests(); }

bool IsWorker() { return internal::OwnEngine().IsWorker(); }

bool OnWorkerProvision(std::function<WorkerInputs(const WorkerInfo&)> hook) {
  internal::OwnEngine().hooks().provision.emplace_back(
      [hook = std::move(hook)](auto& id, auto& uuid, WorkerInputs& inputs) {
        for (auto& [key, value] : hook({id, uuid, inputs}))
          inputs[key] = std::move(value);
      });
  return true;
}

bool OnWorkerDown(std::function<void(const WorkerInfo&)> hook) {
  internal::OwnEngine().hooks().down.emplace_back(
      [hook = std::move(hook)](auto& id, auto& uuid, WorkerInputs& inputs) {
        hook({id, uuid, inputs});
      });
  return true;
}

std::string WorkerInput(const std::string& key) {
  const WorkerInputs inputs = internal::OwnEngine().Inputs();
  if (const auto input = inputs.find(key); input != inputs.end())
    return input->second;
  ADD_FAILURE() << "no provision hook has returned the input \"" << key << "\"";
  return "";
}

bool OnWarmUp(std::function<void()> hook) {
  internal::OwnEngine().hooks().warm_up.push_back(std::move(hook));
  return true;
}

}  // namespace gtest_parallel
