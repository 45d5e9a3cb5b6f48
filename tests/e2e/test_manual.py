"""The manual says what the programs do."""

import re
import shutil
import subprocess
from pathlib import Path

from foreground import Foreground
from harness import ROOT, WRAPPER, Runner
from projects import needs

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def blocks(page: str, kind: str) -> list[str]:
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"))
    return [text for each, text in found if each == kind]


def assert_shows(shown: str, printed: str, folder: Path) -> None:
    """A line of three dots stands for any lines, and times may differ."""
    def steady(text: str) -> str:
        return re.sub(r"\d+ ms", "0 ms", text.replace(str(folder), "/shop"))

    pattern = ".*".join(map(re.escape, steady(shown).split("...\n")))
    assert re.search(pattern, steady(printed), re.DOTALL), f"{shown}\nis not in\n{printed}"


def test_the_tutorial_and_the_readmes_failure(wrapper: Runner) -> None:
    needs("g++")
    shop = Path(shutil.copytree(ROOT / "examples/tutorial", wrapper.folder / "shop"))
    variables = wrapper.variables()
    variables["PATH"] = f"{WRAPPER.parent}:{variables['PATH']}"
    steps = re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", "".join(
        blocks("docs/tutorial.md", "console")))
    assert len(steps) > 8
    printed = []
    for command, shown in steps:
        done = subprocess.run(command, shell=True, cwd=shop, env=variables, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode == ("\nFAILED: " in shown), done
        assert_shows(shown, done.stdout, shop)
        printed.append(done.stdout)
    assert_shows(blocks("README.md", "")[0], printed[2], shop)

    _, *flags = blocks("docs/tutorial.md", "sh")[-1].replace(" build ", f" {shop}/build ").split()
    watch = Foreground(wrapper, WRAPPER, *flags)
    assert "PASSED: 6 selected" in watch.until("Ctrl-C ends it")
    source = shop / "shop.cc"
    source.write_text(source.read_text().replace("discount / 100;", "discount / 10;"))
    text = re.sub(r"\x1b\[[0-9;]*\w|\r", "", watch.until("Ctrl-C ends it"))
    assert_shows(blocks("docs/tutorial.md", "")[0], text, shop)
    assert text.count("has changed") == 1
    watch.type("q")
    assert watch.finish() == 1


def test_every_link_leads_to_a_file_and_a_heading() -> None:
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([^)#: ]*)(?:#([^)]*))?\)", page.read_text()):
            target = page.parent / name if name else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if (
                anchor and target.exists()) else []
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_the_runner_takes_each_flag_that_its_help_explains(wrapper: Runner) -> None:
    text = wrapper.start_command([WRAPPER, "--help"]).wait().stdout
    assert "googletestframework" not in text and max(map(len, text.splitlines())) <= 80
    flags = re.findall(r"(?m)^  (-(?!-parallel)[-\w]+)[^\n]*  [A-Z]", text)
    assert len(flags) > 20
    for flag in flags:
        said = wrapper.start_command([WRAPPER, "no_such_file", flag, "1"]).wait().stderr
        assert "no such flag" not in said and "only CTest itself" not in said, flag
