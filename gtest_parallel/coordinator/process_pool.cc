// ProcessPool: the core's actions.
#include "gtest_parallel/coordinator/process_pool.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/config/gtest_arguments.h"
#include "gtest_parallel/coordinator/native_link.h"
#include "gtest_parallel/coordinator/sanitizer_logs.h"
#include "gtest_parallel/coordinator/workplace.h"
#include "gtest_parallel/model/phase.h"
#include "gtest_parallel/os/machine.h"
#include "gtest_parallel/protocol/variables.h"

namespace gtest_parallel::internal {

ProcessPool::ProcessPool(const Job& job, const RunRecord& record,
                         Options options, os::SignalWatch& signals,
                         const RunClock& clock)
    : job_(job),
      record_(record),
      options_(std::move(options)),
      signals_(signals),
      clock_(clock) {}

std::string ProcessPool::NewUuid() { return os::NewUuid(); }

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
  sanitizer_logs_ = SanitizerLogStems(variables_, job_.folder);
  if (!workshop_) {
    absl::StatusOr<Workshop> workshop = Workshop::Open();
    if (!workshop.ok()) return workshop.status();
    workshop_ = *std::move(workshop);
  }
  // A diagnosis may need two workers where the run had one.
  auto claims = os::SharedWords::Create(
      static_cast<size_t>(options_.workers) + 1, workshop_->folder());
  if (!claims.ok()) return claims.status();
  claims_ = *std::move(claims);
  return absl::OkStatus();
}

os::Command ProcessPool::CommandOf(BinaryId binary) const {
  const Program& program = job_.programs[binary];
  os::Command command;
  command.launcher = job_.launcher;
  command.program = program.path;
  command.arguments = program.arguments;
  command.variables = variables_;
  for (const auto& [name, value] : program.variables)
    command.variables[name] = value;
  command.folder = job_.folder;
  command.runs_tests = true;
  return command;
}

absl::StatusOr<ForkServer*> ProcessPool::ForksOf(BinaryId binary) {
  for (const auto& [owner, server] : fork_servers_) {
    if (owner == binary && !server->IsDead()) return server.get();
  }
  // One that has no worker now serves a binary that is done, as a rule. If not,
  // it is started again.
  DropForkServers([](const ForkServer& /*server*/) { return true; });
  auto server = ForkServer::Start(
      CommandOf(binary), claims_->descriptor(), workshop_->folder(),
      workshop_->guardian(),
      [this](const std::string& line) { run_->ledger().Warn(line); });
  if (!server.ok()) return server.status();
  return fork_servers_.emplace_back(binary, *std::move(server)).second.get();
}

void ProcessPool::DropForkServers(bool (*is_spent)(const ForkServer&)) {
  const auto is_dropped = [&](const auto& entry) {
    return !entry.second->HasChildren() && is_spent(*entry.second);
  };
  fork_servers_.erase(
      std::remove_if(fork_servers_.begin(), fork_servers_.end(), is_dropped),
      fork_servers_.end());
}

absl::Status ProcessPool::Open(const StartRequest& request, Tenancy& tenancy) {
  if (absl::Status prepared = Prepare(); !prepared.ok()) return prepared;
  // Whatever is there now, a down hook is better than none.
  const Program& program = job_.programs[request.binary];
  if (program.identity && request.stage != Stage::kDown &&
      os::FileIdentity(program.path) != program.identity) {
    return absl::AbortedError(absl::StrCat(
        program.path, " was rebuilt or deleted during the run; run it again"));
  }
  if (!tenancy.temp) {
    auto temp = os::TempFolder::CreateUnique(workshop_->folder() + "/");
    if (!temp.ok()) return temp.status();
    temp->Admit(os::TempFolder::Guests::kWrite);
    tenancy.temp = *std::move(temp);
  }
  absl::StatusOr<os::LogFile> log = os::LogFile::Create(workshop_->folder());
  if (!log.ok()) return log.status();

  os::Command command = CommandOf(request.binary);
  // The end of a terminal would hang up on what a provision hook has started.
  command.runs_tests = request.stage == Stage::kWorker;
  for (auto& [name, value] :
       WorkerVariables(request, tenancy.temp->path(), tenancy.inputs))
    command.variables[name] = std::move(value);
  LogReader::Options log_options;
  log_options.runaway_bytes = job_.settings.max_output;
  if (!options_.logs_folder.empty())
    log_options.copy_path = absl::StrCat(options_.logs_folder, "/",
                                         WorkerName(request.worker), ".log");
  if (request.piped) {
    absl::StatusOr<os::Pipe> pipe = os::Pipe::Open();
    if (!pipe.ok()) return pipe.status();
    log_options.pipe = *std::move(pipe);
  }
  if (options_.echo) {
    log_options.echo = [this,
                        worker = request.worker](absl::string_view bytes) {
      reporter_->OutputArrived(worker, bytes);
    };
  }
  LinkSetup setup = {request,
                     record_.catalog,
                     record_.shuffled,
                     std::move(command),
                     workshop_->folder(),
                     LogReader(*std::move(log), std::move(log_options)),
                     workshop_->guardian(),
                     clock_,
                     sanitizer_logs_,
                     [this, process = request.process](Heard heard) {
                       run_->Hear(process, std::move(heard), clock_.Now());
                     }};

  const bool is_native =
      record_.catalog.binaries[request.binary].driver <= Driver::kBatch;
  absl::StatusOr<ForkServer*> forks = nullptr;
  if (is_native && request.stage == Stage::kWorker && !request.piped &&
      job_.settings.launch == Launch::kFork)
    forks = ForksOf(request.binary);
  if (!forks.ok()) return forks.status();
  absl::StatusOr<std::unique_ptr<Link>> link =
      is_native
          ? OpenNativeLink(std::move(setup), *claims_, *forks, tenancy.inputs)
          : job_.open_foreign_link(std::move(setup));
  if (!link.ok()) return link.status();
  tenancy.link = *std::move(link);
  return absl::OkStatus();
}

void ProcessPool::Start(const StartRequest& request) {
  Tenancy& tenancy = tenancies_[request.process];
  tenancy.stage = request.stage;
  tenancy.binary = request.binary;
  tenancy.uuid = request.uuid;
  if (const absl::Status opened = Open(request, tenancy); !opened.ok())
    failed_starts_.emplace_back(request.process, NotStartedFor(opened));
}

Link* ProcessPool::LinkOf(ProcessId process) const {
  const auto tenancy = tenancies_.find(process);
  return tenancy == tenancies_.end() ? nullptr : tenancy->second.link.get();
}

void ProcessPool::Give(ProcessId process, const Lease& lease) {
  LinkOf(process)->Give(lease);
}

void ProcessPool::Dismiss(ProcessId process) { LinkOf(process)->Dismiss(); }

size_t ProcessPool::TakeBack(ProcessId process, size_t keep) {
  Link* const link = LinkOf(process);
  return link == nullptr ? keep : link->TakeBack(keep);
}

bool ProcessPool::Lock(ProcessId process, const std::set<std::string>& locks) {
  const Tenancy& tenancy = tenancies_.at(process);
  RunLocks& of_binary =
      locks_
          .try_emplace(tenancy.binary, job_.programs[tenancy.binary].path,
                       lineage_)
          .first->second;
  const bool taken = of_binary.Hold(tenancy.uuid, locks);
  if (of_binary.IsIdle()) locks_.erase(tenancy.binary);
  return taken;
}

void ProcessPool::Stop(ProcessId process, Force force) {
  if (Link* const link = LinkOf(process)) link->Stop(force);
}

void ProcessPool::Release(ProcessId process) {
  auto released = tenancies_.extract(process);
  if (released.empty() || !workshop_) return;
  // Before its folder goes, in which they may be writing.
  Tenancy& tenancy = released.mapped();
  tenancy.link.reset();
  tenancy.provisioner.reset();
  workshop_->orphans().KillMarked(kUuidVariable, tenancy.uuid);
}

}  // namespace gtest_parallel::internal
