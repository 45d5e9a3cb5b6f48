#include "gtest_parallel/report/merge/runs.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"

namespace gtest_parallel::internal {
namespace {

// Reports with the same Bazel target, and binaries of the same names and paths.
struct Cluster {
  std::string target;
  std::vector<std::string> names;
  std::string hash;
  std::set<int> indices;
  int total = 0;
  std::vector<ShardReport> reports;

  bool IsWhole() const { return indices.size() >= static_cast<size_t>(total); }

  // Shards on other machines may have other paths, or other names for a binary.
  // A whole run lacks nothing, so only its very like can be a duplicate in it.
  bool Claims(const Cluster& other) const {
    if (target != other.target || other.IsWhole()) return false;
    if (IsWhole()) return names == other.names && hash == other.hash;
    return names == other.names ||
           (hash == other.hash &&
            std::none_of(
                other.indices.begin(), other.indices.end(),
                [this](int index) { return indices.count(index) > 0; }));
  }
};

std::vector<Cluster> ClustersOf(std::vector<ShardReport> reports) {
  std::vector<Cluster> clusters;
  std::map<std::vector<std::string>, size_t> places;
  for (ShardReport& shard : reports) {
    const RunRecord& record = shard.report->record;
    std::vector<std::string> names;
    std::vector<std::string> key = {record.bazel_target};
    for (const Binary& binary : record.catalog.binaries) {
      names.push_back(binary.name);
      // Each sandbox has a path of its own.
      key.push_back(record.bazel_target.empty() ? binary.path : "");
    }
    key.insert(key.end(), names.begin(), names.end());
    const auto [place, is_new] =
        places.try_emplace(std::move(key), clusters.size());
    if (is_new)
      clusters.push_back({record.bazel_target,
                          names,
                          shard.report->collection_hash,
                          {},
                          0,
                          {}});
    Cluster& cluster = clusters[place->second];
    cluster.indices.insert(record.shard.index);
    cluster.total = std::max(cluster.total, record.shard.total);
    cluster.reports.push_back(std::move(shard));
  }
  return clusters;
}

void Rename(RunRecord& record, size_t binary, const std::string& name) {
  const std::string old =
      std::exchange(record.catalog.binaries[binary].name, name);
  for (RunError& error : record.errors) {
    if (error.binary == old) error.binary = name;
  }
}

}  // namespace

std::vector<std::vector<ShardReport>> SortIntoRuns(
    std::vector<ShardReport> reports) {
  std::vector<Cluster> clusters = ClustersOf(std::move(reports));
  std::stable_partition(
      clusters.begin(), clusters.end(),
      [](const Cluster& cluster) { return cluster.IsWhole(); });
  std::vector<Cluster> joined;
  for (Cluster& cluster : clusters) {
    const auto host = std::find_if(
        joined.begin(), joined.end(),
        [&](const Cluster& other) { return other.Claims(cluster); });
    if (host == joined.end()) {
      joined.push_back(std::move(cluster));
      continue;
    }
    host->indices.merge(cluster.indices);
    std::move(cluster.reports.begin(), cluster.reports.end(),
              std::back_inserter(host->reports));
  }
  std::vector<std::vector<ShardReport>> runs;
  runs.reserve(joined.size());
  for (Cluster& cluster : joined) runs.push_back(std::move(cluster.reports));
  return runs;
}

std::string NameOfRun(const RunRecord& record) {
  const std::vector<Binary>& binaries = record.catalog.binaries;
  if (!record.bazel_target.empty() || binaries.empty())
    return record.bazel_target;
  return absl::StrCat(binaries.front().name,
                      binaries.size() > 1
                          ? absl::StrCat(" and ", binaries.size() - 1, " more")
                          : "");
}

void NameBinariesApart(std::vector<std::vector<ShardReport>>& runs) {
  std::map<std::string, int> uses;
  for (const std::vector<ShardReport>& run : runs) {
    for (const Binary& binary : run.front().report->record.catalog.binaries)
      ++uses[binary.name];
  }
  std::map<std::string, int> taken;
  for (std::vector<ShardReport>& run : runs) {
    const RunRecord& first = run.front().report->record;
    const std::vector<Binary>& binaries = first.catalog.binaries;
    for (size_t binary = 0; binary < binaries.size(); ++binary) {
      std::string name = binaries[binary].name;
      if (uses[name] > 1)
        name = first.bazel_target.empty() ? binaries[binary].path
                                          : first.bazel_target;
      if (const int times = ++taken[name]; times > 1)
        absl::StrAppend(&name, " #", times);
      // Shards may each have their own name for a binary.
      for (ShardReport& shard : run) {
        RunRecord& record = shard.report->record;
        if (binary < record.catalog.binaries.size())
          Rename(record, binary, name);
      }
    }
  }
}

}  // namespace gtest_parallel::internal
