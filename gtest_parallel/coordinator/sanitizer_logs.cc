#include "gtest_parallel/coordinator/sanitizer_logs.h"

#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/log_file.h"
#include "re2/re2.h"

namespace gtest_parallel::internal {

std::vector<std::string> SanitizerLogStems(const os::Variables& variables,
                                           const std::string& folder) {
  std::set<std::string> stems;
  for (const auto& [name, value] : variables) {
    if (!absl::EndsWith(name, "SAN_OPTIONS")) continue;
    const RE2 option(R"re(\blog_path=(?:"([^"]*)"|'([^']*)'|([^\s,:]*)))re",
                     RE2::Latin1);
    re2::StringPiece rest(value);
    for (std::string doubly, singly, bare;
         RE2::FindAndConsume(&rest, option, &doubly, &singly, &bare);) {
      const std::string stem = absl::StrCat(doubly, singly, bare);
      if (stem != "stderr" && stem != "stdout")
        stems.insert(os::AbsolutePath(std::filesystem::path(folder) / stem));
    }
  }
  return {stems.begin(), stems.end()};
}

std::string SanitizerLogOf(const std::string& stem, pid_t process) {
  std::string text;
  // log_exe_name and log_suffix add words on either side of the id.
  const RE2 ending(absl::StrCat(R"((?:\..*)?\.)", process, R"((?:\D.*)?)"));
  for (const std::string& path :
       os::EntriesOf(std::filesystem::path(stem).parent_path())) {
    if (!absl::StartsWith(path, stem) ||
        !RE2::FullMatch(path.substr(stem.size()), ending))
      continue;
    absl::StatusOr<os::Descriptor> file = os::OpenToRead(path);
    if (!file.ok()) continue;
    absl::StrAppend(&text, "\n*** From ", path, ":\n",
                    os::LogFile(*std::move(file)).Read(0, kOutputEdgeBytes));
  }
  return text;
}

}  // namespace gtest_parallel::internal
