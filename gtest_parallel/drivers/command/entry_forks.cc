#include "gtest_parallel/drivers/command/entry_forks.h"

#include <cstdint>
#include <utility>

#include "gtest_parallel/drivers/command/call_relay.h"
#include "gtest_parallel/preload/orders.h"

namespace gtest_parallel::internal {
namespace {

bool WritesStacks(const LinkSetup& setup) {
  return setup.catalog.binaries[setup.request.binary].abilities.shows_stacks;
}

absl::StatusOr<std::unique_ptr<Child>> StartAfresh(os::Command command,
                                                   LinkSetup& setup) {
  ++setup.target.starts->afresh;
  return StartChild(
      std::move(command), setup.log, setup.guardian, nullptr,
      WritesStacks(setup) ? setup.target.entry_library.get() : nullptr);
}

// Once the template's start-up is over.
absl::StatusOr<std::unique_ptr<Child>> StartFrom(
    const std::shared_ptr<Standby>& parent, os::Command command,
    LinkSetup& setup, WasForked& forked) {
  Starts& starts = *setup.target.starts;
  if (os::CallListener* const relay = parent->listener())
    static_cast<CallRelay*>(relay)->TurnTo(command.observing.listener);
  if (parent->state() == Standby::State::kGoingOn) {
    starts.NoteObstacle(parent->obstacle(), parent->start_up_time());
    ++starts.afresh;
    auto [child, log] = parent->LetGoOn();
    setup.log.TakeOver(std::move(log));
    return std::move(child);
  }
  command.output = setup.log.outlet();
  absl::StatusOr<std::unique_ptr<Child>> child =
      parent->Run(command, setup.log, WritesStacks(setup));
  // What keeps it from forking may not keep the program from starting.
  if (!child.ok() || *child == nullptr) {
    starts.NoteObstacle(parent->obstacle(), parent->start_up_time());
    return StartAfresh(std::move(command), setup);
  }
  setup.log.CloseOutlet();
  starts.has_forked = true;
  forked = {parent, parent->Age()};
  return child;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> StartEntry(const Lease& lease,
                                                  os::Command command,
                                                  LinkSetup& setup,
                                                  Templates& templates,
                                                  WasForked& forked) {
  Starts& starts = *setup.target.starts;
  const bool is_usual = lease.start == StartBy::kForkIfItPays;
  const bool is_last =
      is_usual && (starts.entries_left == 0 || --starts.entries_left == 0);
  // A process cannot be given these once it runs.
  if (command.network != nullptr)
    starts.NoteObstacle("each of its processes has a private network", {});
  if (!command.cpus.empty())
    starts.NoteObstacle("each of its processes has CPUs of its own", {});
  const os::Descriptor* const library = setup.target.entry_library.get();
  if (lease.start == StartBy::kExec || library == nullptr ||
      (is_usual && !starts.obstacle.empty()))
    return StartAfresh(std::move(command), setup);

  const Templates::Key key = {&starts, setup.request.worker,
                              command.arguments.size()};
  std::shared_ptr<Standby> parent =
      is_usual ? templates.Find(key) : lease.parent;
  // A new one is asked for when an earlier one is under suspicion.
  if (is_last || (!is_usual && !parent)) templates.Drop(&starts);
  if (!parent) {
    // An earlier entry may have rebuilt the program.
    if (is_last || !WhyNoPreloading(command).empty())
      return StartAfresh(std::move(command), setup);
    os::Command first = command;
    if (auto& listener = first.observing.listener)
      listener = std::make_shared<CallRelay>(listener);
    absl::StatusOr<std::shared_ptr<Standby>> started =
        Standby::Start(first, *library,
                       preload::kWatchInputs +
                           (WritesStacks(setup) ? preload::kWriteStacks : 0),
                       setup.folder, setup.guardian);
    if (!started.ok()) return started.status();
    parent = *std::move(started);
    templates.Follow(parent);
    if (is_usual) templates.Keep(key, parent, setup.workers, SIZE_MAX);
  }
  return parent->AfterStartUp(
      [parent, command = std::move(command), &setup, &forked]() mutable {
        return StartFrom(parent, std::move(command), setup, forked);
      });
}

}  // namespace gtest_parallel::internal
