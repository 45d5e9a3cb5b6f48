#include "gtest_parallel/protocol/messages.h"

#include <tuple>

#include "gtest_parallel/protocol/codec.h"
#include "gtest_parallel/protocol/frame.h"

namespace gtest_parallel::internal {

// The codec finds these through their argument's namespace, so they cannot be
// in an unnamed one.
// clang-format off
static auto Fields(Annotation& v) { return std::tie(v.text, v.file, v.line); }
static auto Fields(Binary& v) {
  return std::tie(v.abilities.is_batch, v.has_provision_hook, v.has_down_hook,
                  v.googletest_minor, v.collection_hash, v.parameters_hash);
}
static auto Fields(Suite& v) { return std::tie(v.name, v.type_param, v.first, v.size); }
static auto Fields(Test& v) { return std::tie(v.suite, v.file, v.line, v.name, v.value_param); }
static auto Fields(Catalog& v) { return std::tie(v.binaries, v.suites, v.tests, v.files); }
static auto Fields(Description& v) { return std::tie(v.catalog, v.annotations, v.filter, v.runs_disabled); }
static auto Fields(Lease& v) { return std::tie(v.tests, v.iteration, v.attempt, v.leave_suite, v.fail_fast, v.in_order); }
static auto Fields(Part& v) { return std::tie(v.is_skip, v.file, v.line, v.message, v.trace); }
static auto Fields(Collected& v) { return std::tie(v.shifted_suites); }
static auto Fields(PhaseEntered& v) { return std::tie(v.phase, v.suite); }
static auto Fields(EnvironmentsSetUp& v) { return std::tie(v.outcome); }
static auto Fields(TestStarted& v) { return std::tie(v.test); }
static auto Fields(PartRecorded& v) { return std::tie(v.part); }
static auto Fields(SubtestStarted& v) { return std::tie(v.id, v.name); }
static auto Fields(SubtestEnded& v) { return std::tie(v.id, v.outcome); }
static auto Fields(PropertyRecorded& v) { return std::tie(v.owner, v.id, v.key, v.value); }
static auto Fields(TestFinished& v) { return std::tie(v.test, v.outcome); }
static auto Fields(HookReturned& v) { return std::tie(v.inputs); }
static auto Fields(Misbehaved& v) { return std::tie(v.phase, v.message); }
static auto Fields(WorkerMessage& v) { return std::tie(v.at, v.log_size, v.body); }
static auto Fields(WorkerRole& v) {
  return std::tie(v.kind, v.socket, v.log, v.claims, v.worker, v.seed, v.shuffled,
                  v.collection_hash, v.parameters_hash);
}
// clang-format on

namespace {

template <typename Message>
bool MakesSense(const Message& /*message*/) {
  return true;
}

bool IsOwnOutcome(Outcome outcome) { return outcome <= Outcome::kFailed; }

bool MakesSense(const WorkerMessage& message) {
  const OwnEvent* const event = std::get_if<OwnEvent>(&message.body);
  if (event == nullptr) return true;
  if (const auto* ended = std::get_if<SubtestEnded>(event))
    return IsOwnOutcome(ended->outcome);
  if (const auto* set_up = std::get_if<EnvironmentsSetUp>(event))
    return IsOwnOutcome(set_up->outcome);
  if (const auto* property = std::get_if<PropertyRecorded>(event))
    return property->owner <= Owner::kRun;
  const auto* finished = std::get_if<TestFinished>(event);
  return finished == nullptr || IsOwnOutcome(finished->outcome);
}

bool MakesSense(const Catalog& catalog) {
  if (catalog.binaries.size() != 1) return false;
  size_t next = 0;
  for (SuiteId id = 0; id < catalog.suites.size(); ++id) {
    const Suite& suite = catalog.suites[id];
    if (suite.first != next || suite.size > catalog.tests.size() - next)
      return false;
    for (const size_t end = next + suite.size; next < end; ++next) {
      const Test& test = catalog.tests[next];
      if (test.suite != id || test.file >= catalog.files.size()) return false;
    }
  }
  return next == catalog.tests.size();
}

bool MakesSense(const Description& description) {
  return MakesSense(description.catalog);
}

bool MakesSense(const Order& order) {
  const Catalog* const catalog = std::get_if<Catalog>(&order);
  return catalog == nullptr || MakesSense(*catalog);
}

}  // namespace

template <typename Message>
void Encode(const Message& message, std::string& bytes) {
  Encoder(bytes).Put(message);
}

template <typename Message>
std::optional<Message> Decode(absl::string_view bytes) {
  std::optional<Message> message(std::in_place);
  Decoder decoder(bytes);
  decoder.Get(*message);
  if (!decoder.IsComplete() || !MakesSense(*message)) message.reset();
  return message;
}

template <typename Message>
void Post(const Message& message, std::string& stream) {
  const size_t begun = BeginFrame(stream);
  Encode(message, stream);
  EndFrame(stream, begun);
}

template void Post(const WorkerMessage&, std::string&);
template void Post(const Order&, std::string&);
template void Encode(const Description&, std::string&);
template void Encode(const WorkerRole&, std::string&);
template void Encode(const WorkerInputs&, std::string&);
template std::optional<WorkerMessage> Decode(absl::string_view);
template std::optional<Order> Decode(absl::string_view);
template std::optional<Description> Decode(absl::string_view);
template std::optional<WorkerRole> Decode(absl::string_view);
template std::optional<WorkerInputs> Decode(absl::string_view);

}  // namespace gtest_parallel::internal
