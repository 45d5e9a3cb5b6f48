#include "gtest_parallel/drivers/linked/linked_driver.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/drivers/templates.h"
#include "gtest_parallel/os/high_descriptors.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/socket.h"
#include "gtest_parallel/protocol/claims.h"
#include "gtest_parallel/protocol/frame.h"
#include "gtest_parallel/protocol/log_size.h"
#include "gtest_parallel/protocol/messages.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {
namespace {

// So many messages in one reading are those of quick tests. Their worker's
// Preview is then looked at this often, until it has been quiet for so long.
constexpr int kFewestMessagesToWatch = 16;
constexpr Duration kBetweenLooks = std::chrono::milliseconds(2);
constexpr Duration kLongestWatch = std::chrono::milliseconds(10);

// `command`, for a process that plays `role`.
os::Command CommandFor(const WorkerRole& role, os::Command command) {
  command.variables[kRoleVariable] = FormatRole(role);
  command.output = role.log;
  command.inherited = {role.socket, role.log, role.claims};
  return command;
}

// For --parallel_launch=fork. It is forked after its warm-up, and has no
// worker's identity, since all workers come from it.
absl::StatusOr<std::shared_ptr<Standby>> StartTemplate(const LinkSetup& setup) {
  absl::StatusOr<LogReader> log = LogReader::Open(setup.folder, {});
  if (!log.ok()) return log.status();
  auto ends = os::SocketPair();
  if (!ends.ok()) return ends.status();
  ends->second = os::Descriptor(os::MoveUp(ends->second.Release()));

  WorkerRole role;
  role.kind = WorkerRole::Kind::kTemplate;
  role.socket = ends->second.get();
  role.log = log->outlet();
  role.claims = setup.claims.descriptor();
  os::Command command =
      CommandFor(role, setup.target.Command(setup.run_variables));
  command.arguments = setup.command.arguments;
  absl::StatusOr<std::unique_ptr<Child>> child =
      StartChild(command, *log, setup.guardian, setup.standby.get());
  if (!child.ok()) return child.status();
  return std::make_shared<Standby>(std::move(command), *std::move(child),
                                   *std::move(log), std::move(ends->first),
                                   setup.guardian);
}

class LinkedLink final : public Link {
 public:
  explicit LinkedLink(LinkSetup link_setup)
      : Link(std::move(link_setup)),
        claims_(setup().claims[static_cast<size_t>(setup().request.worker)]),
        first_test_(setup().catalog.TestsOf(setup().request.binary).first),
        first_suite_(setup().catalog.tests[first_test_].suite) {}

  // `parent` is the template to fork, if there is one.
  absl::Status Start(const std::shared_ptr<Standby>& parent) {
    absl::StatusOr<std::pair<os::Descriptor, os::Descriptor>> ends =
        os::SocketPair();
    if (!ends.ok()) return ends.status();
    socket_ = std::move(ends->first);
    ends->second = os::Descriptor(os::MoveUp(ends->second.Release()));

    const StartRequest& request = setup().request;
    if (request.stage == Stage::kWorker) {
      auto& block = setup().claims.BlockOf<WorkerBlock>(
          static_cast<size_t>(request.worker));
      preview_ = &block.preview;
      preview_->Reset();
      sanitizer_log_ = &block.sanitizer_log;
      sanitizer_log_->fill('\0');
      log().ShowSizeIn(block.log_size);
    }
    WorkerRole role;
    role.kind = request.stage == Stage::kWorker ? WorkerRole::Kind::kWorker
                : request.stage == Stage::kProvision
                    ? WorkerRole::Kind::kProvisionHook
                    : WorkerRole::Kind::kDownHook;
    role.socket = ends->second.get();
    role.log = log().outlet();
    role.claims = setup().claims.descriptor();
    role.worker = request.worker;
    role.seed = request.seed;
    role.shuffled = setup().shuffled;
    role.collection_hash = binary().collection_hash;
    role.parameters_hash = binary().parameters_hash;

    os::Command command = CommandFor(role, std::move(setup().command));
    far_end_ = std::move(ends->second);
    absl::StatusOr<std::unique_ptr<Child>> child =
        parent ? parent->AfterStartUp(
                     [this, parent, command] { return Fork(*parent, command); })
               : StartProcess(std::move(command));
    if (!parent) far_end_.Close();
    if (!child.ok()) return child.status();
    Adopt(*std::move(child));
    return absl::OkStatus();
  }

  void AddDescriptors(std::vector<int>& descriptors) const override {
    if (listening_ && is_open_) descriptors.push_back(socket_.get());
  }

  Duration Patience() const override {
    if (!outbox_.empty()) return std::chrono::milliseconds(1);
    return is_watching_ && listening_ ? kBetweenLooks : Link::Patience();
  }

  bool MayGoUnread() const override {
    // A lasting worker rings if it waits. The others are about to exit, which
    // rings no bell.
    return setup().request.stage == Stage::kWorker &&
           !binary().abilities.is_batch && !dismissed_ && listening_ &&
           is_open_ && outbox_.empty();
  }

  bool Read() override {
    if (!outbox_.empty()) os::SendWhatFits(socket_, outbox_);
    if (!listening_ || !Receive()) return false;
    heard_at_ = setup().clock.Now().wall;
    for (int messages = 1; listening_; ++messages) {
      const auto payload = messages_.Next();
      if (payload.ok() && !*payload) break;
      if (!payload.ok()) {
        Disbelieve(payload.status().message());
      } else if (std::optional<WorkerMessage> message =
                     Decode<WorkerMessage>(**payload)) {
        Take(*message, heard_at_);
        if (messages == kFewestMessagesToWatch) Watch(true);
      } else {
        Disbelieve("a message that makes no sense");
      }
    }
    return true;
  }

  void Give(const Lease& lease) override {
    Lease own = lease;
    for (TestId& test : own.tests) test -= first_test_;
    claims_.Open(lease.tests.size());
    Send(std::move(own));
  }

  void Dismiss() override {
    dismissed_ = true;
    Send(Dismissal());
  }

  size_t TakeBack(size_t keep) override { return claims_.CutTo(keep); }

 private:
  absl::StatusOr<std::unique_ptr<Child>> Fork(Standby& parent,
                                              const os::Command& command) {
    const os::Descriptor far_end = std::move(far_end_);
    if (parent.state() != Standby::State::kWaiting && parent.HasEnded() &&
        !parent.HasAnswered()) {
      // The worker would have ended in the same way.
      log().Append(parent.TakeOutput());
      log().CloseOutlet();
      return nullptr;
    }
    // Under exec, each worker warms up and prints all that again.
    if (parent.state() == Standby::State::kWaiting)
      log().Append(parent.TakeOutput());
    absl::StatusOr<std::unique_ptr<Child>> child =
        StartChild(command, log(), setup().guardian, &parent);
    Starts& starts = *setup().target.starts;
    starts.has_forked = true;
    if (!parent.obstacle().empty() && starts.forks_workers) {
      starts.forks_workers = false;
      starts.NoteObstacle(parent.obstacle(), {});
      setup().warn(
          absl::StrCat("--parallel_launch=fork: workers are started "
                       "by exec instead, since ",
                       parent.obstacle()));
    }
    return child;
  }

  void Watch(bool is_watching) {
    is_watching_ = is_watching && preview_ != nullptr;
    if (preview_ != nullptr) preview_->Watch(is_watching_);
  }

  // Adds to the inbox what is new, on the socket or else in the preview.
  bool Receive() {
    std::string bytes;
    while (is_open_ && received_ <= taken_) {
      bytes.clear();
      const os::Received received = os::Receive(socket_, os::Wait::kNo, bytes);
      // The end of the stream is not the end of the process: its status will
      // tell.
      is_open_ = received != os::Received::kEnd;
      if (received != os::Received::kBytes) break;
      received_ += bytes.size();
    }
    if (received_ > taken_) {
      bytes.erase(0, bytes.size() - static_cast<size_t>(received_ - taken_));
    } else if (bytes = Look();
               bytes.empty() && is_watching_ &&
               setup().clock.Now().wall > heard_at_ + kLongestWatch) {
      Watch(false);
      bytes = Look();
    }
    taken_ += bytes.size();
    messages_.Inbox() += bytes;
    return !bytes.empty();
  }

  std::string Look() const {
    return preview_ == nullptr ? "" : preview_->From(taken_);
  }

  Heard Conclude(Event last) override {
    if (listening_ && preview_ != nullptr && preview_->Sent() > taken_) {
      Hear(Misbehaved{
          "protocol",
          "the worker's last messages are lost; has a test closed a descriptor "
          "that it did not open?"});
    }
    if (auto* exited = std::get_if<Exited>(&last);
        exited != nullptr && sanitizer_log_ != nullptr &&
        sanitizer_log_->front() != '\0') {
      sanitizer_log_->back() = '\0';
      exited->sanitizer_note = absl::StrCat(
          "a sanitizer has ended this process; see ", sanitizer_log_->data());
    }
    return Link::Conclude(std::move(last));
  }

  void Send(const Order& order) {
    Post(order, outbox_);
    os::SendWhatFits(socket_, outbox_);
  }

  void Disbelieve(absl::string_view what) {
    listening_ = false;
    Hear(Misbehaved{"protocol",
                    absl::StrCat("the worker sent ", what,
                                 "; a test may have written to its socket")});
  }

  void Take(WorkerMessage& message, Duration now) {
    OwnEvent* const own = std::get_if<OwnEvent>(&message.body);
    if (own == nullptr)
      return Send(setup().catalog.Only(setup().request.binary));
    Event event = AsEvent(std::move(*own));
    Renumber(event);
    if (const auto* returned = std::get_if<HookReturned>(&event);
        returned != nullptr && setup().request.stage == Stage::kProvision)
      setup().inputs = returned->inputs;
    LogReader& log = setup().log;
    Excerpt output = log.TakeUpTo(message.log_size);
    if (IsAnyOf<TestStarted, PhaseEntered>(event))
      log.StartCountingAt(message.log_size);
    setup().hear({std::move(event),
                  std::min(now, setup().clock.Since(message.at)),
                  std::move(output)});
  }

  // From the binary's own ids to the catalog's. The core checks them.
  void Renumber(Event& event) const {
    if (auto* started = std::get_if<TestStarted>(&event)) {
      started->test += first_test_;
    } else if (auto* finished = std::get_if<TestFinished>(&event)) {
      finished->test += first_test_;
    } else if (auto* entered = std::get_if<PhaseEntered>(&event)) {
      entered->suite += first_suite_;
    } else if (auto* property = std::get_if<PropertyRecorded>(&event)) {
      property->id +=
          property->owner == Owner::kTest ? first_test_ : first_suite_;
    } else if (auto* collected = std::get_if<Collected>(&event)) {
      for (SuiteId& suite : collected->shifted_suites) suite += first_suite_;
    }
  }

  const Claims claims_;
  const TestId first_test_;
  const SuiteId first_suite_;
  os::Descriptor socket_;
  os::Descriptor far_end_;  // Until the process has it.
  bool listening_ = true;
  bool is_open_ = true;  // At its far end.
  Preview* preview_ = nullptr;
  decltype(WorkerBlock::sanitizer_log)* sanitizer_log_ = nullptr;
  bool is_watching_ = false;
  Duration heard_at_{};
  // How much of the stream the socket has brought, and how much is in
  // `messages_`.
  uint64_t received_ = 0;
  uint64_t taken_ = 0;
  bool dismissed_ = false;
  FrameReader messages_{kMaxFrameBytes};
  std::string outbox_;
};

class LinkedLister final : public Lister {
 public:
  LinkedLister(Target& target, std::string path)
      : target_(target), path_(std::move(path)) {}

  void Ask(os::Command& command) override {
    command.variables[kRoleVariable] =
        FormatRole(Describe{kProtocolVersion, path_});
  }

  Answer Read(const Reply& reply, Finding& finding) override {
    const absl::StatusOr<std::string> bytes =
        os::ReadFile(path_, kMaxReportBytes);
    if (!bytes.ok() || !reply.status ||
        !(reply.status->ok() || reply.status->code == kExitSkipped))
      return Answer::kNotMine;
    if (bytes->empty()) {
      // It has the main of another release.
      target_.variables[kRoleVariable] = FormatRole(ActStock());
      return Answer::kNotMine;
    }
    if (std::optional<Description> description = Decode<Description>(*bytes)) {
      finding.catalog = std::move(description->catalog);
      finding.annotations = std::move(description->annotations);
      finding.default_filter = std::move(description->filter);
      finding.runs_disabled = description->runs_disabled;
      finding.is_as_asked = true;
    } else {
      finding.error = "the binary's description of itself is damaged";
    }
    return Answer::kMine;
  }

 private:
  Target& target_;
  const std::string path_;
};

class LinkedDriver final : public Driver {
 public:
  LinkedDriver(bool forks, std::vector<std::string> selection)
      : forks_(forks), selection_(std::move(selection)) {}

  std::unique_ptr<Lister> List(Target& target,
                               const std::string& stem) override {
    return target.LinksGoogleTest()
               ? std::make_unique<LinkedLister>(target, stem + ".own")
               : nullptr;
  }

  absl::StatusOr<std::unique_ptr<Link>> Start(LinkSetup setup) override {
    std::vector<std::string>& arguments = setup.command.arguments;
    arguments.insert(arguments.begin() + 1, setup.target.gtest_flags.begin(),
                     setup.target.gtest_flags.end());
    arguments.insert(arguments.begin() + 1, selection_.begin(),
                     selection_.end());
    setup.target.PlaceFlags(setup.command);
    const bool is_forked = forks_ && setup.request.stage == Stage::kWorker &&
                           setup.request.equipment.IsPlain() &&
                           setup.target.starts->forks_workers;
    const absl::StatusOr<std::shared_ptr<Standby>> parent =
        is_forked ? TemplateFor(setup) : nullptr;
    if (!parent.ok()) return parent.status();
    auto link = std::make_unique<LinkedLink>(std::move(setup));
    if (absl::Status started = link->Start(*parent); !started.ok())
      return started;
    return link;
  }

  void AddDescriptors(std::vector<int>& descriptors) const override {
    templates_.AddDescriptors(descriptors);
  }
  bool Read() override { return templates_.Read(); }
  void Release() override { templates_.Release(); }

 private:
  absl::StatusOr<std::shared_ptr<Standby>> TemplateFor(const LinkSetup& setup) {
    const Templates::Key key = {setup.target.starts.get()};
    if (std::shared_ptr<Standby> known = templates_.Find(key)) return known;
    absl::StatusOr<std::shared_ptr<Standby>> started = StartTemplate(setup);
    if (!started.ok()) return started;
    templates_.Follow(*started);
    // As a rule, the one that has been idle longest serves a binary that is
    // done. If not, it is started again.
    templates_.Keep(key, *started, setup.workers, setup.workers);
    return started;
  }

  const bool forks_;
  const std::vector<std::string> selection_;
  Templates templates_;
};

}  // namespace

std::shared_ptr<Driver> MakeLinkedDriver(const Settings& settings,
                                         const GoogleTestFlags& flags) {
  // A worker runs what it is leased, but must select something to set its
  // Environments up. A tree's filter may name entries, which it does not know.
  std::vector<std::string> selection = {
      "--gtest_filter=" +
      (settings.entry_names || flags.filter.size() > kLongestFilterArgument
           ? "*"
           : flags.filter)};
  if (flags.also_run_disabled)
    selection.emplace_back("--gtest_also_run_disabled_tests");
  return std::make_shared<LinkedDriver>(
      settings.launch == Launch::kFork && os::CanForkWorkers(),
      std::move(selection));
}

}  // namespace gtest_parallel::internal
