#include "gtest_parallel/coordinator/worker_variables.h"

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {

os::Variables RunVariables(const std::string& run_id, int workers) {
  return {{kRunIdVariable, run_id},
          {kWorkerCountVariable, absl::StrCat(workers)}};
}

os::Variables WorkerVariables(const StartRequest& request,
                              const std::string& temp_folder,
                              const WorkerInputs& inputs) {
  os::Variables variables = {{kWorkerVariable, WorkerName(request.worker)},
                             {kUuidVariable, request.uuid},
                             {kAttemptVariable, absl::StrCat(request.attempt)},
                             {kTempVariable, temp_folder},
                             {kInputsVariable, FormatInputs(inputs)}};
  variables.insert(request.resource_variables.begin(),
                   request.resource_variables.end());
  return variables;
}

}  // namespace gtest_parallel::internal
