#include "gtest_parallel/stacks/symboliser.h"

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gtest_parallel/os/clock.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/process.h"
#include "gtest_parallel/os/program.h"

namespace gtest_parallel::internal {
namespace {

constexpr std::chrono::seconds kTimeToSymbolise(30);
constexpr absl::string_view kStringInFull =
    "std::__cxx11::basic_string<char, std::char_traits<char>, "
    "std::allocator<char> >";

// `place` reads "a.cc:7", "a.cc:7 (discriminator 2)", "a.cc:?" or "??:0".
Frame FrameOf(absl::string_view function, absl::string_view place) {
  Frame frame;
  if (function != "??") {
    frame.function =
        absl::StrReplaceAll(function, {{kStringInFull, "std::string"}});
  }
  const size_t colon = place.rfind(':');
  const absl::string_view rest = place.substr(colon + 1);
  if (absl::SimpleAtoi(rest.substr(0, rest.find(' ')), &frame.line) &&
      frame.line > 0) {
    frame.file = std::filesystem::path(std::string(place.substr(0, colon)))
                     .lexically_normal();
  }
  return frame;
}

}  // namespace

bool Symboliser::IsAvailable() {
  if (!program_) {
    program_ = os::FindInPath("llvm-symbolizer")
                   .value_or(os::FindInPath("addr2line").value_or(""));
  }
  return !program_->empty();
}

void Symboliser::Load(const std::string& module,
                      const std::set<uint64_t>& addresses) {
  if (!IsAvailable() || !os::Exists(module)) return;
  os::Command command =
      os::CommandOf({*program_, "-a", "-C", "-i", "-e", module});
  command.arguments.emplace_back(
      absl::EndsWith(*program_, "addr2line") ? "-f" : "--output-style=GNU");
  // A test's failure is no reason to call a server.
  command.variables.erase("DEBUGINFOD_URLS");
  // These hold further flags, which can change the form of its answers.
  command.variables.erase("LLVM_SYMBOLIZER_OPTS");
  command.variables.erase("LLVM_ADDR2LINE_OPTS");
  std::map<uint64_t, std::vector<Frame>>& known = known_[module];
  const size_t words = command.arguments.size();
  for (const uint64_t address : addresses) {
    if (known.try_emplace(address).second)
      command.arguments.push_back(absl::StrCat("0x", absl::Hex(address)));
  }
  if (command.arguments.size() == words) return;

  const os::Stall stall;
  const std::vector<std::string> lines = absl::StrSplit(
      os::OutputOf(command, kTimeToSymbolise).value_or(""), '\n');
  // An address is followed by two lines for each function, and by any warnings.
  std::vector<Frame>* frames = nullptr;
  for (size_t at = 0; at + 1 < lines.size(); ++at) {
    if (uint64_t address = 0; absl::StartsWith(lines[at], "0x") &&
                              absl::SimpleHexAtoi(lines[at], &address)) {
      frames = &known[address];
    } else if (frames != nullptr && !absl::StrContains(lines[at], ": ")) {
      if (!frames->empty()) frames->back().is_inlined = true;
      frames->push_back(FrameOf(lines[at], lines[at + 1]));
      ++at;
    }
  }
}

}  // namespace gtest_parallel::internal
