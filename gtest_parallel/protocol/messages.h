// All that passes between a coordinator and a process with our main. Tests and
// suites are numbered within that binary, from 0.

#ifndef GTEST_PARALLEL_PROTOCOL_MESSAGES_H_
#define GTEST_PARALLEL_PROTOCOL_MESSAGES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/string_view.h"
#include "gtest_parallel/model/catalog.h"
#include "gtest_parallel/model/events.h"
#include "gtest_parallel/model/rule.h"
#include "gtest_parallel/model/time.h"

namespace gtest_parallel::internal {

// The wrapper may be of another release than a binary. Raise this with any
// change to a message or a WorkerRole, and it then runs the binary as a stock
// one.
inline constexpr int kProtocolVersion = 6;

// A worker whose hashes differ from the coordinator's asks what they stand for.
struct CatalogWanted {};

// From a worker or a hook.
struct WorkerMessage {
  Duration at{};          // On the machine's monotonic clock.
  uint64_t log_size = 0;  // How much a worker had printed by then.
  std::variant<OwnEvent, CatalogWanted> body;
};

// To a worker.
struct Dismissal {};
using Order = std::variant<Lease, Dismissal, Catalog>;

// What a binary tells the wrapper of itself, through a file.
struct Description {
  Catalog catalog;
  std::vector<Annotation> annotations;
  std::string filter;          // As its main leaves it.
  bool runs_disabled = false;  // Likewise.
};

// What a process of a run is for, and what it needs to know.
struct WorkerRole {
  enum class Kind : uint8_t { kWorker, kTemplate, kProvisionHook, kDownHook };

  Kind kind = Kind::kWorker;
  // Inherited descriptors.
  int socket = -1;
  int log = -1;  // The pipe of its output, wherever stdout may come to lead.
  int claims = -1;
  int worker = 0;
  int seed = 0;
  bool shuffled = false;
  uint64_t collection_hash = 0;
  uint64_t parameters_hash = 0;
};

// These take WorkerMessage, Order, Description, WorkerRole and WorkerInputs.

template <typename Message>
void Encode(const Message& message, std::string& bytes);

// Nothing if the bytes are not such a message. The indices in a catalog are
// checked, and so are the outcomes in a WorkerMessage.
template <typename Message>
std::optional<Message> Decode(absl::string_view bytes);

// Appends the message in a frame.
template <typename Message>
void Post(const Message& message, std::string& stream);

}  // namespace gtest_parallel::internal

#endif  // GTEST_PARALLEL_PROTOCOL_MESSAGES_H_
