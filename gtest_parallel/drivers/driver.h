#ifndef GTEST_PARALLEL_DRIVERS_DRIVER_H_
#define GTEST_PARALLEL_DRIVERS_DRIVER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "gtest_parallel/discovery/target.h"
#include "gtest_parallel/drivers/link.h"

namespace gtest_parallel::internal {

// What a listing came to.
struct Finding {
  Catalog catalog;  // Of one unnamed binary. It has no tests after an error.
  std::vector<Annotation> annotations;
  // What its own main selects where no filter is given.
  std::string default_filter = "*";
  // It has tests that cannot be listed, so no filter may leave it out.
  bool ignores_filter = false;
  bool runs_disabled = false;  // Its main has switched that on.
  // The listing went to a file that main's arguments or variables named.
  bool is_as_asked = false;
  size_t processes = 1;  // How many answered one command.
  std::string error;
  std::string output;             // If there is an error.
  bool error_only_fails = false;  // Otherwise it breaks the run.
};

// How one start of a target went, while it is being listed.
struct Reply {
  std::optional<ExitStatus> status;  // Absent if it ran out of time.
  const LogReader& output;
};

// One driver's part in listing one target. Every driver adds its questions to
// the same command, so that one start tells both whose the target is and what
// tests it has. They then read the reply in turn, until one claims it.
class Lister {
 public:
  enum class Answer : uint8_t { kNotMine, kAskAgain, kMine };

  virtual ~Lister() = default;
  virtual void Ask(os::Command& command) = 0;
  virtual Answer Read(const Reply& reply, Finding& finding) = 0;
};

// One kind of binary: how it is listed, started and heard.
class Driver {
 public:
  virtual ~Driver() = default;

  // Null if the target cannot be of this kind, or if nothing need be asked of
  // it. The lister's files start with `stem`.
  virtual std::unique_ptr<Lister> List(Target& /*target*/,
                                       const std::string& /*stem*/) {
    return nullptr;
  }
  // For a target that no lister has claimed: true, with its tests, if it takes
  // it anyway.
  virtual bool TakeUnlisted(const std::string& /*name*/, Finding& /*finding*/) {
    return false;
  }

  virtual absl::StatusOr<std::unique_ptr<Link>> Start(LinkSetup setup) = 0;

  // For what it keeps besides its links: what the loop is to wait on, reading
  // that (true if a process may have ended), and letting go of it all.
  virtual void AddDescriptors(std::vector<int>& /*descriptors*/) const {}
  virtual bool Read() { return false; }
  virtual void Release() {}
};

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_DRIVERS_DRIVER_H_
