#include "gtest_parallel/history/passes.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/model/hash.h"
#include "gtest_parallel/model/json_input.h"
#include "gtest_parallel/model/limits.h"
#include "gtest_parallel/os/file.h"
#include "gtest_parallel/os/log_file.h"

namespace gtest_parallel::internal {
namespace {

constexpr const char* kPassesEnding = ".passed";
constexpr const char* kPassesFormat = "gtest_parallel passes 1";

std::string FormatPasses(const Passes& passes) {
  nlohmann::json json = {{"format", kPassesFormat},
                         {"fingerprints", passes.fingerprints}};
  for (const auto& [path, file] : passes.files)
    json["files"][path] = {{"stamp", file.stamp}, {"digest", file.digest}};
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Passes LoadPasses(const std::string& history_file) {
  const absl::StatusOr<std::string> text =
      os::ReadFile(history_file + kPassesEnding, kMaxHistoryBytes);
  const absl::StatusOr<nlohmann::json> json =
      text.ok() ? ParseJson(*text) : text.status();
  if (!json.ok()) return {};
  absl::Status status;
  const JsonFields root(*json, "", &status);
  Passes passes;
  const JsonFields fingerprints = root.Object("fingerprints");
  for (const std::string& key : fingerprints.Keys())
    passes.fingerprints[key] = fingerprints.String(key);
  root.Object("files").ForEachObject(
      [&](const std::string& path, const JsonFields& file) {
        passes.files[path] = {file.String("stamp"), file.String("digest")};
      });
  return root.String("format") == kPassesFormat && status.ok() ? passes
                                                               : Passes();
}

absl::Status SavePasses(const std::string& history_file, const Passes& news) {
  const std::string path = history_file + kPassesEnding;
  if (news.files.empty() && (news.fingerprints.empty() || !os::Exists(path)))
    return absl::OkStatus();
  const absl::StatusOr<os::Descriptor> lock = os::LockFolderOf(path);
  if (!lock.ok()) return lock.status();
  Passes passes = LoadPasses(history_file);
  for (const auto& [key, fingerprint] : news.fingerprints) {
    passes.fingerprints[key] = fingerprint;
    if (fingerprint.empty()) passes.fingerprints.erase(key);
  }
  for (const auto& [name, file] : news.files) passes.files[name] = file;
  return os::WriteAtomically(
      path, os::Access::kOwnerOnly,
      [&](std::ostream& out) { out << FormatPasses(passes); });
}

std::optional<std::string> DigestOf(const std::string& path) {
  absl::StatusOr<os::Descriptor> opened = os::OpenToRead(path);
  if (!opened.ok()) return std::nullopt;
  const os::LogFile file(*std::move(opened));
  Hash hash;
  // Ours is too slow for whole programs. Where the library's changes, all that
  // happens is that the tests run.
  for (uint64_t at = 0, size = file.Size(); at < size; at += kMiB)
    hash.Add(absl::StrCat(std::hash<std::string>()(file.Read(at, at + kMiB))));
  return hash.Hex();
}

}  // namespace gtest_parallel::internal
