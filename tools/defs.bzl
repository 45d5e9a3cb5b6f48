"""A cc_test whose tests run in parallel."""

load("@rules_cc//cc:defs.bzl", "cc_test")

def gtest_parallel_test(
        name,
        jobs,
        own_main = False,
        args = [],
        deps = [],
        tags = [],
        balance = None,
        data = [],
        **kwargs):
    """A cc_test that runs `jobs` workers, and has Bazel reserve a CPU for each.

    Args:
      name: as for cc_test.
      jobs: the number of workers; of each shard, if there is a shard_count.
      own_main: whether the sources have a main, which calls gtest_parallel::Init.
      args: as for cc_test.
      deps: as for cc_test, without gtest_main.
      tags: as for cc_test.
      balance: a history file or report, by whose times the shards are split.
      data: as for cc_test.
      **kwargs: passed on to cc_test.
    """
    if type(jobs) != "int" or jobs < 1:
        fail("%s: jobs must be a number, 1 or more, not %r" % (name, jobs))
    library = Label("//:gtest_parallel") if own_main else Label("//:gtest_parallel_main")
    if balance:
        args = ["--parallel_balance=$(rootpath %s)" % balance] + args
        data = data + [balance]
    cc_test(
        name = name,
        # A test cannot see its own cpu tag.
        args = ["--parallel_jobs=%d" % jobs] + args,
        tags = ["cpu:%d" % jobs] + tags,
        data = data,
        deps = deps + [library],
        **kwargs
    )
