#include "gtest_parallel/supervise/fork_check.h"

#include <array>

namespace gtest_parallel::internal {
namespace {

// A failure that is real ends either of these at its first step.
constexpr std::array kStepsIfAnyForkFails = {
    ForkCheck::Step::kAfresh, ForkCheck::Step::kForkNewTemplate,
    ForkCheck::Step::kForkNewTemplate, ForkCheck::Step::kAfresh,
    ForkCheck::Step::kAfresh};
constexpr std::array kStepsIfLaterForksFail = {
    ForkCheck::Step::kAfresh,
    ForkCheck::Step::kForkNewTemplate,
    ForkCheck::Step::kForkFirstTemplate,
    ForkCheck::Step::kForkFirstTemplate,
    ForkCheck::Step::kForkAgedTemplate,
    ForkCheck::Step::kAfresh,
    ForkCheck::Step::kAfresh};

}  // namespace

ForkCheck::Step ForkCheck::Next() const {
  return needs_older_template_ ? kStepsIfLaterForksFail[done_]
                               : kStepsIfAnyForkFails[done_];
}

ForkCheck::Finding ForkCheck::Note(bool has_failed) {
  const Step step = Next();
  if (++done_ == 2) {
    needs_older_template_ = !has_failed;
  } else if (has_failed != (step != Step::kAfresh)) {
    return step == Step::kForkAgedTemplate ? Finding::kOneStartUpFails
                                           : Finding::kFailureStands;
  }
  return done_ < (needs_older_template_ ? kStepsIfLaterForksFail.size()
                                        : kStepsIfAnyForkFails.size())
             ? Finding::kNotYet
             : Finding::kForkIsToBlame;
}

}  // namespace gtest_parallel::internal
