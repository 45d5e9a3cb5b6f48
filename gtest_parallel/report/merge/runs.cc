#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest_parallel/report/group_by.h"
#include "gtest_parallel/report/merge/merge.h"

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
  const auto key_of = [](const ShardReport& shard) {
    const std::string& target = shard.report->bazel_target;
    std::vector<std::string> key = {target};
    // Each of Bazel's sandboxes has a path of its own.
    for (const Binary& binary : shard.report->catalog.binaries)
      key.insert(key.end(), {binary.name, target.empty() ? binary.path : ""});
    return key;
  };
  std::vector<Cluster> clusters;
  for (std::vector<ShardReport>& group : GroupBy(std::move(reports), key_of)) {
    Cluster& cluster = clusters.emplace_back();
    const RunRecord& first = *group.front().report;
    cluster.target = first.bazel_target;
    cluster.hash = first.collection_hash;
    for (const Binary& binary : first.catalog.binaries)
      cluster.names.push_back(binary.name);
    for (const ShardReport& shard : group) {
      cluster.indices.insert(shard.report->shard.index);
      cluster.total = std::max(cluster.total, shard.report->shard.total);
    }
    cluster.reports = std::move(group);
  }
  return clusters;
}

void Rename(RunRecord& record, size_t binary, const std::string& name) {
  if (binary >= record.catalog.binaries.size()) return;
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

void NameBinariesApart(std::vector<std::vector<ShardReport>>& runs) {
  std::map<std::string, int> uses;
  for (const std::vector<ShardReport>& run : runs) {
    for (const Binary& binary : run.front().report->catalog.binaries)
      ++uses[binary.name];
  }
  std::map<std::string, int> taken;
  for (std::vector<ShardReport>& run : runs) {
    const RunRecord& first = *run.front().report;
    const std::vector<Binary>& binaries = first.catalog.binaries;
    for (size_t binary = 0; binary < binaries.size(); ++binary) {
      std::string name = binaries[binary].name;
      if (uses[name] > 1)
        name = first.bazel_target.empty() ? binaries[binary].path
                                          : first.bazel_target;
      if (const int times = ++taken[name]; times > 1)
        absl::StrAppend(&name, " #", times);
      // Shards may each have their own name for a binary.
      for (ShardReport& shard : run) Rename(*shard.report, binary, name);
    }
  }
}

}  // namespace gtest_parallel::internal
