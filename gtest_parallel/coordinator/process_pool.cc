#include "gtest_parallel/coordinator/process_pool.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/config/resources.h"
#include "gtest_parallel/coordinator/equipping.h"
#include "gtest_parallel/coordinator/kept_folders.h"
#include "gtest_parallel/coordinator/unchanged.h"
#include "gtest_parallel/coordinator/worker_variables.h"
#include "gtest_parallel/discovery/program_kind.h"
#include "gtest_parallel/model/text.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/os/stack.h"
#include "gtest_parallel/os/stack_writer.h"
#include "gtest_parallel/os/terminal.h"
#include "gtest_parallel/protocol/variables.h"
#include "gtest_parallel/stacks/resolve.h"

namespace gtest_parallel::internal {
namespace {

using std::chrono::milliseconds;

// How often the output is looked at, and the console brought up to date.
constexpr Duration kTick = milliseconds(200);
constexpr Duration kTickWhenEchoing = milliseconds(20);
// A console that has just been written gathers its next lines for this long.
constexpr Duration kBetweenFlushes = milliseconds(20);
// So that no worker of quick tests keeps the others waiting.
constexpr int kMostReadsInARow = 4;
// To wake for each event would take a core from a worker each time. So while
// events keep coming, they are left to gather for this long.
constexpr Duration kDoze = milliseconds(5);

}  // namespace

ProcessPool::ProcessPool(const Job& job, const RunRecord& record,
                         Options options, std::shared_ptr<RunFolder> folder,
                         EventLoop& loop, const RunClock& clock)
    : job_(job),
      record_(record),
      options_(std::move(options)),
      loop_(loop),
      clock_(clock),
      run_folder_(std::move(folder)) {}

ProcessPool::~ProcessPool() {
  processes_.clear();
  for (Driver* driver : drivers_) driver->Release();
}

std::string ProcessPool::NewUuid(BinaryId binary) {
  const std::shared_ptr<Standby> standby = job_.targets[binary].standby.lock();
  return standby && !standby->identity().uuid.empty()
             ? std::exchange(standby->identity().uuid, "")
             : os::NewUuid();
}

int ProcessPool::SpareLoad() {
  return job_.load_limit == 0
             ? kMaxWorkers
             : job_.load_limit - static_cast<int>(std::ceil(os::LoadAverage()));
}

std::vector<Resource> ProcessPool::ResourcesIn(const std::string& file) {
  return ReadResourceFile(file).value_or(std::vector<Resource>());
}

absl::Status ProcessPool::Prepare() {
  if (claims_) return absl::OkStatus();
  variables_ = RunVariables(record_.run_id, options_.workers);
  variables_.merge(VariablesOfEveryProcess(job_.variables));

  lineage_ = absl::StrSplit(
      absl::StrCat(os::ValueOf(job_.variables, kLineageVariable), ",",
                   os::ValueOf(job_.variables, kUuidVariable)),
      ',', absl::SkipEmpty());
  if (!lineage_.empty())
    variables_[kLineageVariable] = absl::StrJoin(lineage_, ",");
  if (!run_folder_) {
    absl::StatusOr<RunFolder> run_folder = RunFolder::Open();
    if (!run_folder.ok()) return run_folder.status();
    run_folder_ = std::make_shared<RunFolder>(*std::move(run_folder));
    // Nothing was listed, so the program is this one.
    for (auto& [name, value] :
         coverage_.emplace(job_.variables, /*is_own=*/true)
             .Variables(run_folder_->folder()))
      variables_[name] = value;
  }
  variables_[os::kSampleVariable] = SampleStem(run_folder_->folder());
  if (os::Guardian* guardian = run_folder_->guardian())
    guardian->Mark(kRunIdVariable, record_.run_id);
  // A diagnosis may need two workers where the run had one.
  auto claims = os::SharedWords::Create(
      static_cast<size_t>(options_.workers) + 1, run_folder_->folder());
  if (!claims.ok()) return claims.status();
  claims_ = *std::move(claims);
  return absl::OkStatus();
}

absl::Status ProcessPool::Open(const StartRequest& request, Held& held) {
  if (absl::Status prepared = Prepare(); !prepared.ok()) return prepared;
  // Whatever is there now, a down hook is better than none.
  const Target& target = job_.targets[request.binary];
  const bool runs_entry = request.runs_entry;
  if (target.identity && request.stage != Stage::kDown && !runs_entry &&
      os::FileIdentity(target.program) != target.identity) {
    return absl::AbortedError(
        absl::StrCat(target.program,
                     " was rebuilt or deleted during the run; run it again"));
  }
  const std::shared_ptr<Standby> standby =
      !runs_entry && request.equipment.IsPlain() ? target.standby.lock()
                                                 : nullptr;
  if (standby && !held.temp)
    held.temp = std::exchange(standby->identity().temp, std::nullopt);
  if (!held.temp && target.has_own_temp && !runs_entry) {
    if (spare_temps_.empty()) {
      auto temp = os::TempFolder::CreateUnique(run_folder_->folder() + "/");
      if (!temp.ok()) return temp.status();
      spare_temps_.push_back(*std::move(temp));
    }
    held.temp = std::move(spare_temps_.back());
    spare_temps_.pop_back();
    held.temp->Admit(os::TempFolder::Guests::kWrite);
  }

  os::Variables variables = variables_;
  for (auto& [name, value] : WorkerVariables(
           request, held.temp ? held.temp->path() : "", held.inputs)) {
    if (held.temp || name != kTempVariable) variables[name] = std::move(value);
  }
  os::Command command = target.Command(std::move(variables));
  if (!runs_entry) Observe(held, nullptr);
  if (held.observing) command.observing = *held.observing;
  if (target.own_cpus > 0) {
    std::multiset<int> taken;
    for (const auto& [process, other] : processes_)
      taken.insert(other.cpus.begin(), other.cpus.end());
    command.cpus = held.cpus = LeastUsedCpus(target.own_cpus, taken);
  }
  if (request.equipment.has_private_network) {
    if (!held.network) {
      absl::StatusOr<os::PrivateNetwork> network = os::PrivateNetwork::Create();
      if (!network.ok()) return network.status();
      held.network = *std::move(network);
    }
    command.network = &*held.network;
  }
  // The end of a terminal would hang up on what a provision hook has started.
  command.runs_tests &= request.stage == Stage::kWorker;
  if (runs_entry) command.launcher = job_.launcher;
  LogReader::Options log_options;
  log_options.runaway_bytes = job_.settings.max_output;
  if (!options_.logs_folder.empty())
    log_options.copy_path = absl::StrCat(options_.logs_folder, "/",
                                         WorkerName(request.worker), ".log");
  if (options_.echo) {
    log_options.echo = [this,
                        worker = request.worker](absl::string_view bytes) {
      reporter_->OutputArrived(worker, bytes);
    };
  }
  absl::StatusOr<LogReader> log =
      LogReader::Open(run_folder_->folder(), std::move(log_options));
  if (!log.ok()) return log.status();
  Driver* const driver = (runs_entry ? job_.entry_driver : target.driver).get();
  if (driver == nullptr)
    return absl::NotFoundError(target.program + " has not been listed");
  drivers_.insert(driver);
  absl::StatusOr<std::unique_ptr<Link>> link = driver->Start(
      {request, target, record_.catalog, record_.shuffled,
       static_cast<size_t>(options_.workers), std::move(command),
       run_folder_->folder(), *std::move(log), run_folder_->guardian(), standby,
       clock_, variables_, *claims_, held.inputs,
       [this](const std::string& line) { run_->ledger().Warn(line); },
       [this, process = request.process](Heard heard) {
         run_->Hear(process, std::move(heard), clock_.Now());
       }});
  if (!link.ok()) return link.status();
  held.link = *std::move(link);
  return absl::OkStatus();
}

void ProcessPool::Observe(Held& held, const Entry* entry) {
  if (!job_.unchanged || !job_.unchanged->Observes() || held.observing) return;
  held.observing = job_.unchanged->BeginProcess(job_.targets[held.binary],
                                                entry, run_folder_->folder());
  if (entry != nullptr) held.earlier_orphans = run_folder_->LivingOrphans();
}

// A new orphan may be another entry's. Then both run again.
void ProcessPool::EndObserving(const Held& held) {
  if (!held.observing) return;
  const std::set<pid_t> orphans =
      held.is_spared ? run_folder_->LivingOrphans() : std::set<pid_t>();
  job_.unchanged->EndProcess(
      *held.observing,
      !std::includes(held.earlier_orphans.begin(), held.earlier_orphans.end(),
                     orphans.begin(), orphans.end()));
}

void ProcessPool::Start(const StartRequest& request) {
  Held& held = processes_[request.process];
  held.binary = request.binary;
  held.uuid = request.uuid;
  held.runs_entry = request.runs_entry;
  if (const absl::Status opened = Open(request, held); !opened.ok())
    failed_starts_.emplace_back(request.process, NotStartedFor(opened));
}

Link* ProcessPool::LinkOf(ProcessId process) const {
  const auto held = processes_.find(process);
  return held == processes_.end() ? nullptr : held->second.link.get();
}

void ProcessPool::Give(ProcessId process, const Lease& lease) {
  Held& held = processes_.at(process);
  if (held.runs_entry) {
    Observe(held, record_.catalog.tests[lease.tests.front()].entry.get());
    held.link->Observe(held.observing.value_or(os::Observing()));
  } else if (held.observing) {
    job_.unchanged->NoteLease(lease.tests, record_.catalog, *held.observing);
  }
  held.link->Give(lease);
}

void ProcessPool::Dismiss(ProcessId process) { LinkOf(process)->Dismiss(); }

size_t ProcessPool::TakeBack(ProcessId process, size_t keep) {
  Link* const link = LinkOf(process);
  return link == nullptr ? keep : link->TakeBack(keep);
}

bool ProcessPool::Lock(ProcessId process, const std::set<std::string>& locks) {
  const Held& held = processes_.at(process);
  const std::string& file = job_.targets[held.binary].program;
  RunLocks& of_file = locks_.try_emplace(file, file, lineage_).first->second;
  const bool taken = of_file.Hold(held.uuid, locks);
  if (of_file.IsIdle()) locks_.erase(file);
  return taken;
}

void ProcessPool::Stop(ProcessId process, Force force) {
  if (Link* const link = LinkOf(process)) link->Stop(force);
}

void ProcessPool::Release(ProcessId process) {
  auto released = processes_.extract(process);
  if (released.empty() || !run_folder_) return;
  // Before its folder goes, in which they may be writing.
  Held& held = released.mapped();
  held.link.reset();
  EndObserving(held);
  if (held.is_spared) return;
  held.provisioner.reset();
  run_folder_->orphans().KillMarked(kUuidVariable, held.uuid);
  if (held.temp && held.temp->Renew())
    spare_temps_.push_back(*std::move(held.temp));
}

std::string ProcessPool::KeepFolder(ProcessId process) {
  Held& held = processes_.at(process);
  if (!held.temp) return "";
  std::string path = run_folder_->Keep(*held.temp, SubjectOf(job_));
  if (!path.empty()) held.temp.reset();
  return path;
}

std::vector<Stack> ProcessPool::Resolve(ProcessId process,
                                        std::string& output) {
  const BinaryId binary = processes_.at(process).binary;
  return ResolveStacks(output, job_.targets[binary].folder, symboliser_);
}

void ProcessPool::ShowWhatIsRunning() {
  const Counts& counts = run_->record().counts;
  reporter_->Noticed(absl::StrCat(counts.Settled(), " of ",
                                  Plural(counts.selected, "test"), " done"));
  const auto lines = run_->Describe(clock_.Now());
  std::vector<pid_t> asked;
  for (const auto& [process, line] : lines) {
    const Held& held = processes_.at(process);
    asked.push_back(
        held.link && held.link->ShowsStacks() ? held.link->process_id() : 0);
  }
  std::vector<std::string> stacks = os::SampleStacks(
      asked, variables_[os::kSampleVariable], [](const std::string& program) {
        return KindOfProgram(program).is_sanitized;
      });
  for (size_t index = 0; index < lines.size(); ++index) {
    const auto& [process, line] = lines[index];
    const Link* const link = LinkOf(process);
    const pid_t id = link == nullptr ? 0 : link->process_id();
    reporter_->Noticed(id == 0 ? line : absl::StrCat(line, " (pid ", id, ")"));
    Resolve(process, stacks[index]);
    reporter_->StacksArrived(stacks[index]);
  }
}

void ProcessPool::Drive(Run& run, Reporter& reporter, Work* beside) {
  run_ = &run;
  beside_ = beside;
  reporter_ = &reporter;
  next_tick_ = clock_.Now().wall + (options_.echo ? kTickWhenEchoing : kTick);
  Obey({});
  loop_.Finish(*this);
}

std::optional<Duration> ProcessPool::Advance(std::vector<int>& descriptors) {
  Duration due = run_->Advance(clock_.Now());
  for (; !failed_starts_.empty(); due = run_->Advance(clock_.Now())) {
    for (auto& [process, failure] : std::exchange(failed_starts_, {}))
      run_->Hear(process, {std::move(failure), clock_.Now().wall, {}},
                 clock_.Now());
  }
  if (run_->IsOver()) return std::nullopt;
  Duration wake = next_tick_;
  if (const Duration now = clock_.Now().wall; now < next_flush_) {
    wake = std::min(wake, next_flush_);
  } else {
    reporter_->Flush(now);
    next_flush_ = now + kBetweenFlushes;
  }
  const auto time_left = [&] {
    const Instant now = clock_.Now();
    return std::min(due - now.active, wake - now.wall);
  };
  std::vector<int> besides;
  const std::optional<Duration> time_beside =
      beside_ == nullptr ? std::nullopt : beside_->Advance(besides);
  if (const Duration doze = std::min(time_left(), TimeToDoze());
      !time_beside && doze > Duration())
    claims_->Doze(doze);

  awaited_.clear();
  patience_ = kNever;
  for (const auto& [process, held] : processes_) {
    if (!held.link) continue;
    held.link->AddDescriptors(descriptors);
    const Duration gathering = held.link->log().TimeToGather();
    const bool gathers = gathering > Duration() && gathering != kNever;
    if (gathers) wake = std::min(wake, clock_.Now().wall + gathering);
    descriptors.push_back(gathers ? -1 : held.link->log().inlet());
    awaited_.emplace_back(held.link.get(), descriptors.size());
    patience_ = std::min(patience_, held.link->Patience());
  }
  for (const Driver* driver : drivers_) driver->AddDescriptors(descriptors);
  for (const os::Pipe& pipe : unheeded_) descriptors.push_back(pipe.reader());
  descriptors.insert(descriptors.end(), besides.begin(), besides.end());
  return std::min({time_left(), patience_, time_beside.value_or(kNever)});
}

Duration ProcessPool::TimeToDoze() const {
  if (!has_caught_up_ || processes_.empty()) return {};
  Duration time = kDoze;
  for (const auto& [process, held] : processes_) {
    if (!held.link || !held.link->MayGoUnread()) return {};
    time = std::min(time, held.link->log().TimeToGather());
  }
  return time;
}

void ProcessPool::Wake(const std::vector<int>& descriptors,
                       const os::Signals& signals) {
  const auto any_ready = [&](size_t begin, size_t end) {
    return std::any_of(descriptors.data() + begin, descriptors.data() + end,
                       [](int descriptor) { return descriptor >= 0; });
  };
  size_t begin = 0;
  int most_reads = 0;
  for (const auto& [link, end] : awaited_) {
    if (!any_ready(std::exchange(begin, end), end) &&
        link->Patience() == kNever)
      continue;
    if (descriptors[end - 1] >= 0) link->log().Drain();
    int reads = 0;
    while (reads < kMostReadsInARow && link->Read()) ++reads;
    most_reads = std::max(most_reads, reads);
  }
  has_caught_up_ = most_reads > 0 && most_reads < kMostReadsInARow;
  Obey(signals);
  bool may_have_ended = signals.child_ended || patience_ != kNever;
  if (signals.child_ended || any_ready(begin, descriptors.size())) {
    for (Driver* driver : drivers_)
      may_have_ended = driver->Read() || may_have_ended;
    for (os::Pipe& pipe : unheeded_) pipe.Read();
    unheeded_.erase(
        std::remove_if(unheeded_.begin(), unheeded_.end(),
                       [](const os::Pipe& pipe) { return pipe.reader() < 0; }),
        unheeded_.end());
  }
  if (may_have_ended) CollectEnds();
  if (beside_ != nullptr) beside_->Wake({}, signals);

  if (clock_.Now().wall < next_tick_) return;
  for (const auto& [process, held] : processes_) {
    if (!held.link) continue;
    held.link->Inspect();
    if (record_.workers == 1 && !options_.echo) held.link->Peek();
  }
  next_tick_ = clock_.Now().wall + (options_.echo ? kTickWhenEchoing : kTick);
}

void ProcessPool::Obey(const os::Signals& signals) {
  // An endless run has no verdict to reach, and now has no reader either.
  if (record_.repeat < 0 && os::StdoutIsAbandoned()) os::EndForBrokenPipe();
  if (const int signal = os::EndSignal()) {
    // These two suggest a hang, unless a watch has sent the latter.
    const bool with_stacks =
        signal == SIGINT || (signal == SIGTERM && !record_.settings.is_watched);
    run_->Interrupt({os::SignalName(signal), true, with_stacks}, clock_.Now());
  }
  if (signals.status_wanted) ShowWhatIsRunning();
}

void ProcessPool::CollectEnds() {
  for (auto next = processes_.begin(); next != processes_.end();) {
    // Hearing of its end may release the held, or start its next stage.
    auto& [process, held] = *next++;
    std::optional<Heard> last =
        held.link ? held.link->CheckEnd() : std::nullopt;
    if (!last) continue;
    if (held.link->LeavesProcesses()) {
      held.provisioner = held.link->TakeChild();
      held.is_spared = held.runs_entry;
      if (held.is_spared && held.provisioner) held.provisioner->Spare();
      if (held.link->log().inlet() >= 0 && held.provisioner)
        unheeded_.push_back(held.link->log().TakePipe());
    }
    held.link.reset();
    run_->Hear(process, *std::move(last), clock_.Now());
  }
  if (run_folder_) run_folder_->TendOrphans();
}

void ProcessPool::Signal(os::GroupSignal signal) {
  if (beside_ != nullptr) beside_->Signal(signal);
  for (const auto& [process, held] : processes_) {
    if (held.link) held.link->Signal(signal);
  }
}

}  // namespace gtest_parallel::internal
