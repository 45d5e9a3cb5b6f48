#ifndef GTEST_PARALLEL_SUPERVISE_TRANSCRIPT_H_
#define GTEST_PARALLEL_SUPERVISE_TRANSCRIPT_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/model/result.h"

namespace gtest_parallel::internal {

// Gathers what happens during one attempt or phase, within the limits.
class Transcript {
 public:
  void AddOutput(const Excerpt& output);
  void AddPart(Part part);
  void StartSubtest(uint32_t id, std::string name);
  void EndSubtest(uint32_t id, Outcome outcome);
  void SetProperty(const std::string& key, std::string value);
  // Replaces the output and parts with ones that were gathered elsewhere.
  void Replace(std::string output, std::vector<Part> parts);
  // For a driver that cannot tell a skip from a failure until the outcome is
  // known. The parts of a test that has passed are those of a child it forked.
  void FitPartsTo(Outcome outcome);
  // The note, unless it is empty, stands for a report if the output has none.
  void NoteSanitizerDeath(const std::string& note);

  bool HasSanitizerReport() const { return !reports_.empty(); }
  bool HasFailure() const { return has_failure_; }
  bool HasOutput() const { return !head_.empty(); }
  // What it has kept of the output.
  std::string Text() const { return head_ + tail_; }
  // An attempt with as much of the output and parts as no cut will alter, were
  // `more` printed next.
  Attempt SoFar(absl::string_view more) const;
  // The name of the subtest that started last and has not ended, or "".
  std::string SubtestInFlight() const;

  // Moves everything into `attempt`, whose outcome must be set, and starts
  // anew.
  void MoveInto(Attempt& attempt);

 private:
  void AddText(absl::string_view text);
  // Notes sanitizer reports as they pass, so that no cut can hide one.
  void Scan(absl::string_view text);
  void AddSubtest(std::string name, Outcome outcome);
  std::string TakeOutput();

  std::string head_;
  uint64_t cut_ = 0;  // Bytes left out between head and tail.
  std::string tail_;
  std::string unscanned_;  // The start of a line that has not ended.
  std::vector<std::string> reports_;
  std::vector<Part> parts_;  // With positions in the uncut output.
  size_t parts_cut_ = 0;
  bool has_failure_ = false;
  std::vector<Subtest> subtests_;
  size_t subtests_cut_ = 0;
  std::map<uint32_t, std::string> open_subtests_;
  Properties properties_;
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_SUPERVISE_TRANSCRIPT_H_
