"""What was written for, or by, the first release works as it did.

fixtures/release_0_1 has what that release wrote when it ran fixtures/released.cc with the rules
there. None of those files may change.
"""

import json
import shutil

from harness import MERGE, ROOT, Runner
from test_merge import holds

STORED = ROOT / "tests/fixtures/release_0_1"
RULES = f"--parallel_rules={STORED}/rules"
REPORT = json.loads((STORED / "report.json").read_bytes())


def test_the_program_and_its_rules_give_the_same_verdicts(run_main: Runner) -> None:
    result = run_main("released", RULES, "--parallel_jobs=2")
    assert result.verdicts == {test["name"]: test["verdict"] for test in REPORT["tests"]}
    assert (result.status, result.report["errors"], result.report["warnings"]) == (1, [], [])


def test_the_report_comes_through_a_merge_whole(linked: Runner) -> None:
    merged = linked.folder / "merged.json"
    command = [MERGE, STORED / "report.json", f"--parallel_report={merged}"]
    assert linked.start_command(command).wait().status == 1
    assert holds(json.loads(merged.read_bytes()), REPORT)


def test_the_report_can_be_replayed(linked: Runner) -> None:
    result = linked("released", f"--parallel_replay={STORED}/report.json:Released.Fails")
    assert result.verdicts["Released.Fails"] == "failed"


def test_the_history_says_what_failed(linked: Runner) -> None:
    shutil.copy(STORED / "history.json", linked.folder)
    result = linked("released", RULES, "--parallel_history=history.json", "--parallel_only_failed")
    assert result.verdicts == {"Released.Fails": "failed", "Released.Exits": "crashed"}
