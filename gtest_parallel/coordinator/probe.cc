#include "gtest_parallel/coordinator/probe.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/config/policies.h"
#include "gtest_parallel/coordinator/unchanged.h"
#include "gtest_parallel/coordinator/worker_variables.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {
namespace {

Duration ListingTimeout(const Settings& settings) {
  const Duration limit = std::min(SetupTimeout(settings), RunTimeout(settings));
  // A listing runs no test, so it has no reason to take long.
  return limit == kNever && !settings.setup_timeout
             ? FromSeconds(60 * settings.timeout_scale.value)
             : limit;
}

}  // namespace

Probe::Setting::Setting(Drivers all_drivers, const Job& of_job)
    : drivers(std::move(all_drivers)),
      job(of_job),
      timeout(ListingTimeout(job.settings)),
      coverage(job.variables) {}

void Probe::StartAfresh() {
  stem_ = absl::StrCat(setting_.folder->folder(), "/", setting_.stems++,
                       ".listing");
  finding_ = {};
  target_.driver.reset();
  questions_ = 0;
  listers_.clear();
  for (const std::shared_ptr<Driver>& driver : setting_.drivers) {
    if (auto lister = driver->List(target_, stem_))
      listers_.emplace_back(driver, std::move(lister));
  }
}

os::Command Probe::Question() {
  Unchanged::Ignore(setting_.folder->folder(), target_.observing);
  os::Command command = target_.Command(setting_.variables);
  command.variables[kListingVariable] = stem_;
  command.arguments.insert(command.arguments.begin() + 1,
                           target_.gtest_flags.begin(),
                           target_.gtest_flags.end());
  for (const auto& [driver, lister] : listers_) lister->Ask(command);
  target_.PlaceFlags(command);
  started_ = setting_.job.clock.Now().active;
  deadline_ =
      Later(started_, std::min(setting_.timeout, target_.policy.entry_limit));
  return command;
}

std::shared_ptr<Standby> Probe::Begin(
    std::shared_ptr<const os::Descriptor> library, bool has_room, int worker) {
  has_room_ = has_room;
  worker_ = worker;
  StartAfresh();
  is_over_ = listers_.empty();
  if (is_over_) return nullptr;
  if (target_.LinksGoogleTest()) {
    const std::string obstacle =
        library ? WhyNoPreloading(target_.Command(setting_.variables))
                : kNeedsGlibc;
    if (obstacle.empty()) StartStandby(*library);
    if (target_.may_stand_by) target_.starts->NoteObstacle(obstacle, {});
  }
  is_preloaded_ = standby_ != nullptr;
  if (standby_) library_ = std::move(library);
  if (!standby_) Ask();
  return standby_;
}

// Its start-up may read any variable, so it gets those of the worker that it is
// to become.
void Probe::StartStandby(const os::Descriptor& library) {
  os::Command command = Question();
  const std::string& folder = setting_.folder->folder();
  Standby::Identity identity;
  if (has_room_) {
    StartRequest request;
    request.worker = worker_;
    identity.uuid = request.uuid = os::NewUuid();
    if (target_.has_own_temp) {
      auto temp = os::TempFolder::CreateUnique(folder + "/");
      if (!temp.ok()) return;
      identity.temp.emplace(*std::move(temp))
          .Admit(os::TempFolder::Guests::kWrite);
    }
    os::Variables own = WorkerVariables(
        request, identity.temp ? identity.temp->path() : "", {});
    if (!identity.temp) own.erase(kTempVariable);
    own.insert(setting_.run_variables.begin(), setting_.run_variables.end());
    for (const auto& [name, value] : own) {
      if (target_.variables.count(name) + target_.withheld.count(name) == 0)
        command.variables[name] = value;
    }
  }
  standby_ =
      Standby::Start(command, library, 0, folder, setting_.folder->guardian())
          .value_or(nullptr);
  if (standby_) standby_->identity() = std::move(identity);
}

void Probe::Ask() {
  ++questions_;
  os::Command command = Question();
  absl::StatusOr<LogReader> log =
      LogReader::Open(setting_.folder->folder(), {});
  if (log.ok()) command.output = log->outlet();
  absl::StatusOr<std::unique_ptr<Child>> child =
      !log.ok()  ? log.status()
      : standby_ ? standby_->ForkBriefly(command, *log)
                 : SpawnChild(command, setting_.folder->guardian());
  if (!child.ok()) {
    if (standby_) {
      std::exchange(standby_, nullptr)->Kill();
      return Ask();
    }
    finding_.error = std::string(child.status().message());
    return End();
  }
  child_ = *std::move(child);
  log_.emplace(*std::move(log)).CloseOutlet();
}

void Probe::ReadStandby() {
  standby_->Read();
  const Duration now = setting_.job.clock.Now().active;
  if (standby_->state() == Standby::State::kStarting && now < deadline_) return;
  if (!standby_->HasAnswered()) library_.reset();
  const bool waits = standby_->state() == Standby::State::kWaiting;
  // Our main may have been told to list, before main.
  const bool knows_role = standby_->DependsOn(kRoleVariable);
  if (has_room_ && waits && !knows_role) {
    load_time_ = now - started_;
    // With other files, to show that it heeds the arguments that main gets.
    StartAfresh();
    return Ask();
  }
  if (target_.may_stand_by) {
    target_.starts->NoteObstacle(
        !waits       ? standby_->obstacle()
        : knows_role ? "it calls gtest_parallel before main"
                     : "too many other programs were waiting to run",
        standby_->start_up_time());
  }
  temp_ = std::exchange(standby_->identity().temp, std::nullopt);
  auto [child, log] = std::exchange(standby_, nullptr)->LetGoOn();
  child_ = std::move(child);
  log_.emplace(std::move(log));
}

void Probe::Read() {
  if (standby_ && !child_) ReadStandby();
  if (!child_) return;
  const std::optional<Event> end = child_->End();
  log_->Drain();
  if (!end && setting_.job.clock.Now().active < deadline_) return;
  child_.reset();
  setting_.folder->orphans().KillMarked(kListingVariable, stem_);
  const LogReader log = *std::exchange(log_, std::nullopt);
  const Reply reply = {
      end ? std::optional(std::get<Exited>(*end).status) : std::nullopt, log};
  if (!TakeReply(reply)) {
    is_preloaded_ = standby_ != nullptr;
    return Ask();
  }
  if (MayBeOurFault(reply)) {
    // Unless it may have been the fork's.
    if (!standby_) library_ = nullptr;
  } else if (MayWantFlagsLast(reply)) {
    target_.takes_flags_last = true;
  } else {
    return End();
  }
  if (standby_) {
    target_.starts->NoteObstacle("a fork of it could not list its tests",
                                 load_time_);
    std::exchange(standby_, nullptr)->Dismiss();
  }
  is_preloaded_ = false;
  StartAfresh();
  Ask();
}

bool Probe::TakeReply(const Reply& reply) {
  for (const auto& [driver, lister] : listers_) {
    const Lister::Answer answer = lister->Read(reply, finding_);
    if (answer == Lister::Answer::kAskAgain) return false;
    if (answer == Lister::Answer::kNotMine) continue;
    target_.driver = driver;
    break;
  }
  if (!reply.status && !target_.driver) {
    finding_.error = absl::StrCat("it was still listing its tests after ",
                                  FormatDuration(setting_.timeout),
                                  " (--parallel_setup_timeout)");
  }
  if (!finding_.error.empty())
    finding_.output = TextOf(reply.output.Read(0, reply.output.file().Size()));
  return true;
}

// What a process without the library makes of it then counts.
bool Probe::MayBeOurFault(const Reply& reply) const {
  if (!is_preloaded_ || !reply.status || finding_.error_only_fails)
    return false;
  // A program that never calls GoogleTest shows that at its first answer, if it
  // has come as far as main.
  if (!target_.driver) return questions_ > 1 || !library_;
  return !finding_.error.empty() || (standby_ && !finding_.is_as_asked);
}

// A main may take argv[1] before GoogleTest has removed its flags.
bool Probe::MayWantFlagsLast(const Reply& reply) const {
  return reply.status && !finding_.error.empty() &&
         !finding_.error_only_fails && !target_.arguments.empty() &&
         !target_.takes_flags_last;
}

void Probe::End() {
  // In a build tree, a later entry may be waiting to read the profile.
  if (!target_.policy.is_of_entries) {
    target_.coverage_variables =
        setting_.coverage.Variables(setting_.folder->folder());
  }
  is_over_ = true;
  listers_.clear();
  temp_.reset();
  if (std::vector<Binary>& found = finding_.catalog.binaries;
      library_ && !found.empty() && found.front().abilities.is_stock) {
    found.front().abilities.shows_stacks = true;
    target_.library = library_;
  }
  const std::shared_ptr<Standby> standby = std::exchange(standby_, nullptr);
  if (!standby) return;
  if (!finding_.is_as_asked || !finding_.error.empty())
    return standby->Dismiss();
  // The listing's main may have used what the start-up has stored of it.
  if (const std::optional<os::TempFolder>& temp = standby->identity().temp;
      temp && !temp->IsEmpty()) {
    target_.starts->NoteObstacle(
        "its main changes TEST_TMPDIR even when it only lists tests",
        load_time_);
    return standby->Dismiss();
  }
  target_.standby = standby;
  target_.starts->is_kept = true;
  Binary& binary = finding_.catalog.binaries.front();
  if (standby->DependsOn(kWorkerVariable)) binary.first_worker = worker_;
  if (setting_.job.settings.launch != Launch::kFork) {
    binary.load_time = load_time_;
  } else {
    target_.starts->has_forked = true;
    if (binary.abilities.is_stock) standby->BecomeTemplate();
  }
}

void Probe::Abandon() {
  child_.reset();
  if (standby_) std::exchange(standby_, nullptr)->Kill();
  finding_ = {};
  is_over_ = true;
}

void Probe::Signal(os::GroupSignal signal) const {
  if (child_) os::Signal(child_->family(), signal);
}

}  // namespace gtest_parallel::internal
