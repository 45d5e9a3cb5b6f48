#include "gtest_parallel/drivers/stock/stock_link.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/discovery/program_kind.h"
#include "gtest_parallel/drivers/batch_link.h"
#include "gtest_parallel/drivers/stock/interpreter.h"
#include "gtest_parallel/drivers/stock/shared_families.h"
#include "gtest_parallel/model/filter.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/pipe.h"
#include "gtest_parallel/os/private_network.h"
#include "gtest_parallel/os/socket.h"
#include "gtest_parallel/preload/orders.h"

namespace gtest_parallel::internal {
namespace {

// For the stream to end once the process has. Only a child that has left its
// group can keep it open for longer.
constexpr Duration kTimeToDrain = std::chrono::milliseconds(500);
// How often the output is read for events, while no stream has come.
constexpr Duration kBetweenPrintouts = std::chrono::milliseconds(50);
// For a batch's files, a caller, and starting a process.
constexpr int kBriefDescriptors = 3;

class StockLink final : public BatchLink {
 public:
  StockLink(LinkSetup link_setup, bool wants_properties, os::Listener listener,
            os::Descriptor streams_place)
      : BatchLink(std::move(link_setup)),
        wants_properties_(wants_properties),
        stem_(absl::StrCat(setup().folder, "/", setup().request.uuid)),
        listener_(std::move(listener)),
        streams_place_(std::move(streams_place)) {
    // A test may have limited the size of files, or filled the disk. Where no
    // such pipe can be had, the report is a file.
    if (auto pipe = os::Pipe::OpenNamed(stem_ + ".json"); pipe.ok()) {
      report_pipe_ = *std::move(pipe);
    } else {
      os::RemoveFile(stem_ + ".json");
      // A test may leave the process to another user, who then writes it.
      os::LetAnyUserWrite(stem_ + ".json");
    }
    auto& echo = setup().log.echo();
    if (echo) echo = EchoWithoutPrinter(std::move(echo));
  }
  StockLink(const StockLink&) = delete;
  StockLink& operator=(const StockLink&) = delete;
  ~StockLink() override {
    os::RemoveFile(stem_ + ".flags");
    os::RemoveFile(stem_ + ".json");
  }

  void AddDescriptors(std::vector<int>& descriptors) const override {
    descriptors.push_back(listener_.socket.get());
    descriptors.push_back(stream_.get());
    descriptors.push_back(report_pipe_.reader());
  }

  Duration Patience() const override {
    if (drain_until_) return std::chrono::milliseconds(1);
    return std::min(reads_printer_ ? kBetweenPrintouts : kNever,
                    BatchLink::Patience());
  }

  bool MayGoUnread() const override {
    return stream_.is_open() && !drain_until_ && interpreter_->MayLag();
  }

 private:
  absl::Status Prepare(const Lease& lease, os::Command& command) override {
    filter_ = ExactFilter(setup().catalog, lease.tests);
    reads_printer_ = true;
    std::string selection = "--gtest_filter=" + filter_;
    if (binary().reads_flag_files && selection.size() > kKiB) {
      absl::Status written =
          os::WriteAtomically(stem_ + ".flags", os::Access::kOwnerOnly,
                              [&](std::ostream& out) { out << selection; });
      if (!written.ok()) return written;
      selection = absl::StrCat("--gtest_flagfile=", stem_, ".flags");
    }
    command.arguments.insert(
        command.arguments.begin() + 1,
        {selection,
         absl::StrCat("--gtest_stream_result_to=127.0.0.1:",
                      preload::kStreamPortMark, listener_.port),
         absl::StrCat("--gtest_output=json:", stem_, ".json"),
         "--gtest_repeat=1", "--gtest_color=no", "--gtest_print_time=1",
         absl::StrCat("--gtest_shuffle=",
                      setup().shuffled && !lease.in_order ? 1 : 0)});
    // The last one counts, and an iteration has its own.
    command.arguments.insert(
        command.arguments.end() -
            static_cast<ptrdiff_t>(setup().target.arguments.size()),
        absl::StrCat("--gtest_random_seed=", setup().request.seed));
    Switch("brief", false, setup().standby.get(), command);
    Switch("fail_fast", lease.fail_fast, setup().standby.get(), command);
    setup().target.PlaceFlags(command);

    command.fills_low_descriptors = true;  // For the stream.

    shared_families_ = SharedFamilies(setup().catalog, lease);
    events_.Expect(NamesIfAnyHasLines(lease));
    interpreter_.emplace(
        Interpreter::Sources{setup().catalog, setup().log,
                             [this](bool needed) { return ReadReport(needed); },
                             [this](Event event, Excerpt output) {
                               setup().hear({std::move(event),
                                             setup().clock.Now().wall,
                                             std::move(output)});
                             }},
        lease);
    return absl::OkStatus();
  }

  std::set<std::string> NamesIfAnyHasLines(const Lease& lease) const {
    const Catalog& catalog = setup().catalog;
    const auto has_lines = [&](TestId test) {
      return absl::StrContains(catalog.tests[test].name, '\n') ||
             absl::StrContains(catalog.SuiteOf(test).name, '\n');
    };
    std::set<std::string> names;
    if (std::none_of(lease.tests.begin(), lease.tests.end(), has_lines))
      return names;
    for (const TestId test : lease.tests)
      names.insert({catalog.tests[test].name, catalog.SuiteOf(test).name});
    return names;
  }

  bool DrainReport() {
    const std::string bytes = report_pipe_.Read();
    if (report_.size() < kMaxReportBytes) report_ += bytes;
    return !bytes.empty();
  }

  std::optional<BatchReport> ReadReport(bool needed) {
    if (!needed && !wants_properties_) return std::nullopt;
    DrainReport();
    const absl::StatusOr<std::string> text =
        report_pipe_.reader() >= 0
            ? report_
            : os::ReadFile(stem_ + ".json", kMaxReportBytes);
    absl::StatusOr<BatchReport> report =
        text.ok() ? ParseBatchReport(*text) : text.status();
    return report.ok() ? std::optional(*std::move(report)) : std::nullopt;
  }

  // Later callers can wait in the listener's queue until the stream is quiet.
  bool ReadFromProcess() override {
    if (ReadStream()) return true;
    // GoogleTest calls before it prints, so the size must be taken first.
    if (reads_printer_) setup().log.CatchUp();
    const uint64_t size = reads_printer_ ? setup().log.file().Size() : 0;
    if (AnswerCallers() && ReadStream()) return true;
    if (reads_printer_) StopUnless(interpreter_->TakePrinted(filter_, size));
    return DrainReport();
  }

  // Whether the first has called, whose connection is the stream. Each
  // threadsafe death test's child connects too, and aborts if it cannot.
  bool AnswerCallers() {
    bool is_first = false;
    while (true) {
      os::Descriptor caller = os::Accept(listener_);
      if (!caller.is_open()) return is_first;
      if (!streams_place_.is_open()) continue;
      streams_place_.Close();
      reads_printer_ = false;
      stream_ = std::move(caller);
      is_first = true;
    }
  }

  bool ReadStream() {
    if (!stream_.is_open()) return false;
    const os::Received received =
        os::Receive(stream_, os::Wait::kNo, events_.Inbox());
    if (received == os::Received::kEnd) stream_.Close();
    if (received != os::Received::kBytes) return false;
    os::AcknowledgeNow(stream_);
    setup().log.CatchUp();
    while (stream_.is_open()) {
      const absl::StatusOr<std::optional<StreamEvent>> event = events_.Next();
      if (event.ok() && !*event) break;
      StopUnless(event.ok() ? interpreter_->Take(**event) : event.status());
    }
    return true;
  }

  void StopUnless(const absl::Status& taken) {
    if (taken.ok()) return;
    stream_.Close();
    reads_printer_ = false;
    Hear(Misbehaved{
        "protocol",
        absl::StrCat(
            "the binary's result stream cannot be followed: ", taken.message(),
            "; a test may have written to its socket, or main may "
            "have changed the filter")});
  }

  // The sender may have held its last lines back, so no test is blamed before
  // the stream has ended.
  std::optional<Event> End() override {
    std::optional<Event> end = BatchLink::End();
    if (!end || !has_child()) return end;
    const Duration now = setup().clock.Now().active;
    if (!drain_until_) drain_until_ = now + kTimeToDrain;
    Signal(os::GroupSignal::kKill);
    const bool is_flowing = ReadFromProcess();
    const bool is_drained = !stream_.is_open() || interpreter_->has_ended() ||
                            (!is_flowing && now >= *drain_until_);
    return is_drained ? end : std::nullopt;
  }

  Heard ConcludeProcess(Exited exited) override {
    setup().log.CatchUp();
    Excerpt output = interpreter_->TakeExit(exited.status);
    const int code = exited.status.code.value_or(0);
    // CaptureStderr() or a log_path that is built in would hide its report.
    if (interpreter_->is_in_test() && (code == 1 || code == kExitSkipped) &&
        KindOfProgram(setup().target.program).is_sanitized) {
      exited.sanitizer_note =
          "this is a sanitizer's exit status; a report may have gone elsewhere";
    }
    if (const auto report = shared_families_.empty()
                                ? std::nullopt
                                : ReadReport(/*needed=*/true)) {
      if (auto wrong = CheckValues(setup().catalog, shared_families_, *report))
        Hear(*std::move(wrong));
    }
    return {std::move(exited), setup().clock.Now().wall, std::move(output)};
  }

  const bool wants_properties_;
  const std::string stem_;  // Of the batch's two files.
  os::Listener listener_;
  os::Descriptor streams_place_;  // Held until the first call.
  os::Descriptor stream_;
  os::Pipe report_pipe_;
  std::string report_;  // What has come through it.
  std::vector<TestFamily> shared_families_;
  StreamReader events_;
  std::string filter_;
  bool reads_printer_ = false;  // Until the first call.
  std::optional<Interpreter> interpreter_;
  std::optional<Duration> drain_until_;
};

}  // namespace

void Switch(const std::string& flag, bool is_on, const Standby* standby,
            os::Command& command) {
  const std::string variable = "GTEST_" + absl::AsciiStrToUpper(flag);
  const char* const value = is_on ? "1" : "0";
  // An older version would refuse the flag. One that has read the variable
  // knows it, and will not read that again.
  if (standby != nullptr && standby->DependsOn(variable)) {
    command.arguments.insert(command.arguments.begin() + 1,
                             absl::StrCat("--gtest_", flag, "=", value));
  } else {
    command.variables[variable] = value;
  }
}

absl::StatusOr<std::unique_ptr<Link>> OpenStockLink(LinkSetup setup,
                                                    bool wants_properties) {
  // A link takes all its descriptors now. Were it to take them as it needs
  // them, many workers could each hold a part, and none be able to run.
  absl::StatusOr<os::Listener> listener =
      setup.command.network == nullptr ? os::ListenOnLoopback()
                                       : setup.command.network->TakeListener();
  if (!listener.ok()) return listener.status();
  absl::StatusOr<os::Descriptor> place =
      os::ReserveDescriptor(kBriefDescriptors);
  if (!place.ok()) return place.status();
  return std::make_unique<StockLink>(std::move(setup), wants_properties,
                                     *std::move(listener), *std::move(place));
}

}  // namespace gtest_parallel::internal
