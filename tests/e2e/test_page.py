"""The page of real runs, in a real browser."""

import json
import re
import shutil
import signal
from typing import Any, Callable, Iterator

import pytest

from browser import SHIFT, Browser
from harness import MERGE, WRAPPER, Result, Runner, fixture_binary
from script import Script, await_visits, finish, passing, play, start
from trees import Tree, shell

HTML = "--parallel_html=run.html"
MIXED = ["--gtest_filter=-Waiting.*", "--parallel_jobs=2"]
MARKUP = '</script><img src=x onerror="hit=1">]]><!--'
LONG = "Instantiation/StorageEngineCompactionTest.KeepsTombstonesUntilTheSnapshotGoes/17"
TROUBLE: Script = {
    "Db.Opens": "sleep 30", "Db.Fails": "fail wrong sum", "Db.SlowScan": "sleep 60",
    "Db.Skips": "skip", "Db.Wobbles": ["attempt 1 fail once", "attempt 2 abort"],
    "Net.Crashes": "segfault", "Net.Hangs": "hang", "Net.Sends": (), "Net.SlowStart": (),
    LONG: ["sleep 40", "fail"], "Ui.ReportsFailedLogin": (), "@tear_down Ui": "fail a mess"}
TROUBLE_FLAGS = ["--parallel_jobs=2", "--parallel_rule=Db.Wobbles reruns=2",
                 "--parallel_rule=Net.Hangs timeout=100ms"]
FOCUS = "document.activeElement"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("needs chromium")
    opened = Browser(program, tmp_path_factory.mktemp("chromium"))
    yield opened
    opened.close()


@pytest.fixture
def browser(chromium: Browser) -> Iterator[Browser]:
    """No page may throw, or try to load anything."""
    chromium.emulate()
    yield chromium
    assert chromium.problems == []


def show(browser: Browser, run: Runner, *flags: str, more_tests: int = 0) -> Result:
    result = run("shown", HTML, *flags, env={"MORE_TESTS": str(more_tests)})
    browser.open(run.folder / "run.html")
    return result


def show_script(browser: Browser, run: Runner, script: Script, *flags: str) -> Result:
    result = play(run, script, HTML, *flags)
    browser.open(run.folder / "run.html")
    return result


def show_trouble(browser: Browser, run: Runner) -> Result:
    return show_script(browser, run, TROUBLE, *TROUBLE_FLAGS)


def reopen(browser: Browser, run: Runner, fragment: str) -> None:
    assert browser.problems == []
    browser.open(run.folder / "run.html", fragment)


def edit_data(browser: Browser, run: Runner, edit: Callable[[Any], None]) -> None:
    page = run.folder / "run.html"
    before, text, after = re.split(r'(?<=id="data">)([^<]*)', page.read_text(encoding="utf-8"))
    data = json.loads(text)
    edit(data)
    page.write_text(before + json.dumps(data).replace("<", "\\u003c") + after, encoding="utf-8")
    reopen(browser, run, "")


def search(browser: Browser, words: str) -> Any:
    """Types into the search box, and returns the names that are listed."""
    browser.evaluate("$('search').focus(); $('search').select()")
    browser.call("Input.insertText", text=words)
    return browser.texts("#list .name")


def problems(browser: Browser, box: str = "#problem-list") -> list[tuple[str, str]]:
    return list(zip(browser.texts(f"{box} .tag"), browser.texts(f"{box} .row > .name")))


def focused(browser: Browser) -> tuple[str, str]:
    """The id of what holds the focus or of its nearest holder, and the name in it."""
    holder, name = browser.evaluate(
        f"[{FOCUS}.closest('[id]')?.id, {FOCUS}.querySelector('.name')?.textContent]")
    return holder, name


def in_sight(browser: Browser, element: str) -> Any:
    """Whether the element's first line is on the screen, and uncovered."""
    return browser.evaluate(
        """(element => {
          const {left, top} = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(left + 12, top + 12));
        })""" f"({element})")


def tab_to(browser: Browser, selector: str) -> None:
    for _ in range(80):
        browser.press("Tab")
        if browser.evaluate(f"{FOCUS}.matches({json.dumps(selector)})"):
            return
    pytest.fail(f"Tab never reaches {selector}")


def height(browser: Browser) -> Any:
    return browser.evaluate("document.documentElement.scrollHeight")


def elements(browser: Browser) -> Any:
    return browser.evaluate("document.querySelectorAll('*').length")


def test_the_page_shows_a_run_and_keeps_its_markup_as_text(
    browser: Browser, linked: Runner
) -> None:
    result = show(browser, linked, *MIXED)
    assert browser.texts("body > :first-child h1") == [result.last_line]
    error, crashes, fails, hostile, flakes = browser.texts("#cards .card")
    assert "left a mess" in error
    assert "In empty input" in fails and "before the failure" in fails
    assert "killed by SIGSEGV" in crashes and "last words" in crashes
    assert hostile.count(MARKUP) == 2
    assert "Attempt 2 of 2" in flakes
    name = 'Markup.<img src=x onerror="hit=1"></script>'
    assert search(browser, "markup") == [name]
    browser.press("Enter", "Enter")
    reopen(browser, linked, browser.evaluate("location.hash"))
    assert focused(browser) == ("selected", name)
    assert browser.evaluate("[document.images.length, typeof hit]") == [0, "undefined"]
    policy = browser.evaluate("document.querySelector('[http-equiv]').content")
    assert policy == "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'"


def test_the_first_screen_names_every_problem(browser: Browser, linked: Runner) -> None:
    show_trouble(browser, linked)
    for width in 1200, 375:
        browser.emulate(width, 667)
        assert problems(browser) == [
            ("failed", "TearDownTestSuite of Ui"), ("crashed", "Net.Crashes"),
            ("timed out", "Net.Hangs"), ("failed", "Db.Fails"), ("failed", LONG),
            ("flaky", "Db.Wobbles")]
        assert in_sight(browser, "document.querySelector('#problem-list .row:last-child')")
    causes = browser.texts("#problem-list .why")
    assert causes[1] == "killed by SIGSEGV"
    assert re.fullmatch(r"script\.h:\d+: wrong sum", causes[3])

    tab_to(browser, "#problem-list .row")
    browser.press("End", "Enter")
    assert focused(browser) == ("cards", "Db.Wobbles") and in_sight(browser, FOCUS)
    browser.press("Escape")
    assert focused(browser) == ("problem-list", "Db.Wobbles") and in_sight(browser, FOCUS)


def test_hundreds_of_failures_fold_by_cause(browser: Browser, linked: Runner) -> None:
    script = {f"Many.T{index}": f"fail value {index}" for index in range(300)}
    show_script(browser, linked, {**script, "Odd.Fails": "fatal", "Odd.Crashes": "abort"})
    assert browser.texts("#problem-count") == ["302 problems"]
    assert problems(browser) == [
        ("crashed", "Odd.Crashes"), ("failed", "▸ 300 × Many.T0 and others"),
        ("failed", "Odd.Fails")]
    tab_to(browser, "#problem-list .row")
    browser.press("ArrowDown", "Enter", "End", "ArrowUp", "Enter")
    assert focused(browser) == ("problem-slot", "Many.T299") and in_sight(browser, FOCUS)
    assert "value 299" in browser.texts(".opened")[0]
    assert height(browser) < 4000 and elements(browser) < 700

    reopen(browser, linked, "#test=Many.T150")
    browser.press("Escape")
    assert focused(browser) == ("problem-list", "Many.T150") and in_sight(browser, FOCUS)
    browser.press("Home", "ArrowDown", " ")
    assert len(problems(browser)) == 3


def test_hundreds_of_causes_scroll_within_the_first_screen(
    browser: Browser, linked: Runner
) -> None:
    show_script(browser, linked, {f"Many.T{index}": "fail" for index in range(200)})

    def scatter(data: Any) -> None:
        for line, test in enumerate(data["tests"]):
            test[5]["attempts"][0]["parts"][0]["location"] = f"many.cc:{line}"

    edit_data(browser, linked, scatter)
    tab_to(browser, "#problem-list .row")
    browser.press("End")
    assert focused(browser) == ("problem-list", "Many.T199") and in_sight(browser, FOCUS)
    assert browser.evaluate("scrollY") == 0
    assert len(browser.texts("#cards .card")) == 10
    assert browser.texts("#others") == ["190 more in the list above."]


def test_400_failed_assertions_and_equal_attempts_fold(browser: Browser, linked: Runner) -> None:
    steps = [*(f"fail value {index}" for index in range(400)), "fail value 0", "fatal the last"]
    show_script(browser, linked, {"Loop.Fails": steps}, "--parallel_reruns=4")
    assert height(browser) < 2000
    (attempts,) = browser.texts(".attempt summary")
    assert attempts.startswith("Attempts 1–5 of 5 failed all alike")
    first, last = map(str.rstrip, browser.texts(".part"))
    assert first.endswith("Failure, 2 times\nFailed\nvalue 0") and last.endswith("the last")
    tab_to(browser, ".card .more")
    for _ in range(16):
        browser.evaluate("document.querySelector('.card .more').focus()")
        browser.press("Enter")
    assert len(browser.texts(".part")) == 401 and browser.texts(".card .more") == []
    assert browser.evaluate(f"{FOCUS}.textContent").rstrip().endswith("value 376")


def test_attempts_are_told_apart_and_capped(browser: Browser, linked: Runner) -> None:
    script = {"A.Wobbles": ["attempt 1 fail", "attempt 2 abort"],
              "B.Varies": [f"attempt {n} fail number {n}" for n in range(1, 13)]}
    show_script(browser, linked, script, "--parallel_reruns=11")
    wobbles = "#cards .flaky .attempt"
    assert browser.texts(f"{wobbles} .tag") == ["failed", "crashed", "passed"]
    assert browser.evaluate(f"new Set([...document.querySelectorAll('{wobbles}')].map("
                            "view => getComputedStyle(view).borderLeftColor)).size") == 3
    assert browser.texts("#cards > .failed summary b") == [
        f"Attempt {n} of 12" for n in (1, 2, 3, 4, 5, 12)]
    tab_to(browser, ".attempt.crashed summary")
    browser.press("Enter")
    browser.wait_for("document.querySelector('.attempt.crashed .cause')")
    assert "SIGABRT" in browser.texts(".attempt.crashed .cause")[0]


def test_an_interrupted_run_names_the_test_that_was_cut_off(
    browser: Browser, linked: Runner
) -> None:
    script = {"A.Hangs": ["print so far", "hang"], **passing("Rest", 30)}
    running = start(linked, script, HTML, "--parallel_jobs=1")
    await_visits(linked, running, "A.Hangs")
    running.process.send_signal(signal.SIGINT)
    result = finish(linked, running)
    reopen(browser, linked, "")
    assert browser.texts("h1") == [result.last_line] and result.status < 0
    assert problems(browser) == [
        ("cancelled", "A.Hangs"), ("cancelled", "▸ 30 × Rest.T0 and others")]
    tab_to(browser, "#problem-list .row")
    browser.press("ArrowDown", "Enter", "End", "Enter")
    assert focused(browser) == ("problem-slot", "Rest.T29")
    assert browser.texts(".opened .cause") == [result.test("Rest.T29")["reason"]]


def test_broken_and_lost_are_explained(browser: Browser, linked: Runner) -> None:
    show_script(browser, linked, {"A.Dies": "abort", "B.Waits": ()},
                "--parallel_jobs=1", "--parallel_max_restarts=0")
    assert [line.split(":")[0] for line in browser.texts("#meanings p")] == ["BROKEN", "lost"]
    assert [tag for tag, _ in problems(browser)] == ["worker error", "crashed", "lost"]
    browser.click("#problem-list .row")
    assert browser.evaluate("location.hash") == "#error=1"
    reopen(browser, linked, "#error=1")
    assert browser.texts(".opened h3 .tag") == ["worker error"]


def test_each_iteration_has_its_own_address(browser: Browser, linked: Runner) -> None:
    show_script(browser, linked, {"A.Fails": "fail", "A.Once": "first 1 fatal"},
                "--gtest_repeat=25", "--parallel_jobs=1")
    assert problems(browser) == [("failed", "▸ 25 × A.Fails"), ("failed", "A.Once")]
    tab_to(browser, "#problem-list .row")
    browser.press("Enter", "ArrowDown", "ArrowDown", "ArrowDown", "Enter")
    reopen(browser, linked, browser.evaluate("location.hash"))
    assert focused(browser) == ("problem-slot", "A.Fails (iteration 3)")
    reopen(browser, linked, "#test=A.Once")
    assert focused(browser) == ("cards", "A.Once (iteration 1)")
    assert browser.texts("#by-suite .count, #by-suite .problems") == ["50", "26"]


def test_sanitizer_reports_are_problems(browser: Browser, linked: Runner) -> None:
    # A process that crashes looks for no leaks.
    linked("address_faults", HTML, "--gtest_filter=*.OverflowsOnce:*.Leaks", "--parallel_jobs=1",
           "--parallel_rule=*.OverflowsOnce isolation=test", env={"ASAN_OPTIONS": "symbolize=0"})
    reopen(browser, linked, "")
    assert problems(browser) == [("worker error", "exit"), ("crashed", "Memory.OverflowsOnce")]
    leak, overflow = browser.texts("#problem-list .why")
    assert "byte(s) leaked" in leak and "heap-buffer-overflow" in overflow

    def recover(data: Any) -> None:
        for test in data["tests"]:
            test[2] = 0

    edit_data(browser, linked, recover)
    assert problems(browser)[1:] == [("passed", "Memory.OverflowsOnce")]


def test_time_by_suite_sorts_and_counts_set_up_and_reruns(browser: Browser, linked: Runner) -> None:
    script = {**passing("B", 3), "C.Flakes": "attempt 1 fail", **passing("A", 2),
              **{f"Z{index}.T": () for index in range(9)}}
    play(linked, script, HTML, "--parallel_jobs=1", "--parallel_reruns=1")

    def fix_times(data: Any) -> None:
        for test in data["tests"]:
            test[3] = 1000
        data["tests"][3][3] = 8000
        for piece in (piece for piece in data["slices"] if piece[3] == 1):
            piece[2] = 20_000 if data["phases"][piece[4]][0] == "SetUpTestSuite of A" else 0

    edit_data(browser, linked, fix_times)
    assert browser.texts("#by-suite .name")[:3] == ["A", "C", "B"]
    assert browser.texts("#by-suite .time")[:3] == ["22 ms", "8 ms", "3 ms"]
    assert browser.texts("#by-suite .more") == ["Show more rows (2 left)"]
    tab_to(browser, "#sections :nth-child(2)")
    browser.press("Enter", "Enter")
    assert browser.texts("#by-suite .name")[:4] == ["A", "B", "C", "Z0"]
    browser.press("Enter")
    assert browser.texts("#by-suite .name")[0] == "Z8"
    browser.press("Tab", "Enter")
    assert browser.texts("#by-suite .count")[:3] == ["3", "2", "1"]
    tab_to(browser, "#by-suite td button")
    browser.press("Enter")
    assert browser.texts("#list .name") == ["B.T0", "B.T1", "B.T2"]
    assert focused(browser) == ("list", "B.T0") and in_sight(browser, FOCUS)


def test_several_binaries_are_told_apart(browser: Browser, wrapper: Runner) -> None:
    for name in "db_test", "net_test":
        shutil.copy(fixture_binary("shown", "stock"), wrapper.folder / name)
    wrapper.start_command([WRAPPER, "./db_test", "./net_test", HTML,
                           "--gtest_filter=Plain.*:Trouble.Fails"]).wait()
    reopen(browser, wrapper, "")
    first, second = browser.texts("#problem-list .where")
    assert "db_test]" in first and "net_test]" in second
    assert browser.texts("#by-binary .count, #by-binary .problems") == ["5", "1", "5", "1"]
    assert len(browser.texts("#by-suite .where")) == 4
    browser.click("#by-binary .by-name button")
    browser.click("#by-binary tr:last-child td button")
    assert browser.texts("#list .where") == [second] * 5
    browser.press("End", "Enter")
    reopen(browser, wrapper, browser.evaluate("location.hash"))
    assert focused(browser) == ("selected", f"Trouble.Fails {second}")


def test_the_search_takes_filters_and_verdicts(browser: Browser, linked: Runner) -> None:
    show_trouble(browser, linked)
    for pattern in "Db.*:Net.*-*Slow*", "-Db.*:*/*", "Net.?ends:Db.Opens", "Db.Opens:Db.Open", "*s":
        listed = linked("scripted", "--gtest_list_tests", f"--gtest_filter={pattern}").stdout
        expected = re.findall(r"^  (\S+)", listed, re.MULTILINE)
        for query in pattern, f"--gtest_filter='{pattern}'":
            assert [name.split(".")[1] for name in search(browser, query)] == expected != []
    for query, names in {
        "is:timed out": ["Net.Hangs"],
        "is:timed_out net": ["Net.Hangs"],
        "Timed Out": ["Net.Hangs"],
        "is:crashed is:timed out": ["Net.Crashes", "Net.Hangs"],
        "is:flaky,timed out,skip": ["Db.Skips", "Db.Wobbles", "Net.Hangs"],
        "is:failed,flaky Db.*-*s/*": ["Db.Fails", "Db.Wobbles"],
        "failed": ["Db.Fails", LONG, "Ui.ReportsFailedLogin"],
        "is:passed failed": ["Ui.ReportsFailedLogin"],
        "slow NET": ["Net.SlowStart"],
        "is:nonsense": [],
        "-1": [],
        "*?" * 40 + "([": [],
    }.items():
        assert search(browser, query) == names, query
    browser.click("#counts .timed_out")
    assert focused(browser) == ("list", "Net.Hangs")


def test_a_link_restores_the_search_and_the_test(browser: Browser, linked: Runner) -> None:
    show_trouble(browser, linked)
    reopen(browser, linked, "#search=is:failed+Db")
    assert browser.texts("#list .name") == ["Db.Fails"] and in_sight(browser, "$('search')")
    reopen(browser, linked, "#search=Db.*&order=slowest&test=Db.Skips")
    assert browser.evaluate("[$('search').value, $('order').value]") == ["Db.*", "slowest"]
    assert focused(browser) == ("selected", "Db.Skips") and in_sight(browser, FOCUS)
    assert browser.texts("#list [aria-selected=true] .name") == ["Db.Skips"]
    reopen(browser, linked, "#test=Db.Wobbles")
    assert focused(browser) == ("cards", "Db.Wobbles") and in_sight(browser, FOCUS)
    reopen(browser, linked, "#test=Db.Gone%&nth=x")
    assert browser.texts("#missing") == ["This run has no Db.Gone%."]
    assert in_sight(browser, "$('missing')")


def test_back_undoes_a_step(browser: Browser, linked: Runner) -> None:
    show_trouble(browser, linked)
    browser.press("/", *"net.s", "ArrowDown", "Enter", "Escape", "ArrowDown", "Enter")
    assert browser.evaluate("location.hash") == "#search=net.s&test=Net.SlowStart"
    browser.travel(-2)
    assert focused(browser) == ("selected", "Net.Sends") and in_sight(browser, FOCUS)
    browser.travel(-1)
    assert browser.texts(".opened") == [] and focused(browser) == ("list", "Net.Sends")
    browser.travel(-1)
    assert browser.evaluate("[location.hash, $('search').value]") == ["", ""]
    assert browser.texts("#matches") == ["11 of 11"]
    browser.travel(4)
    assert focused(browser) == ("selected", "Net.SlowStart") and in_sight(browser, FOCUS)


def test_the_focus_survives_a_list_of_100000_tests(browser: Browser, linked: Runner) -> None:
    show(browser, linked, "--gtest_filter=More.*", "--gtest_brief", more_tests=100_000)
    assert browser.texts("#matches") == ["100000 of 100000"]
    assert elements(browser) < 500
    browser.press("/", "Tab", "Tab", *["ArrowDown"] * 28, "PageDown", "PageDown")
    assert focused(browser) == ("list", "More.Test62") and in_sight(browser, FOCUS)
    browser.evaluate("$('list').scrollTop = 24 * 50000")
    browser.wait_for("$('list').textContent.includes('More.Test50000')")
    assert focused(browser) == ("list", "More.Test62")
    browser.press("ArrowUp", "Enter")
    assert focused(browser) == ("selected", "More.Test61") and in_sight(browser, FOCUS)
    browser.press("Escape")
    assert focused(browser) == ("list", "More.Test61") and in_sight(browser, FOCUS)
    browser.press("End")
    assert focused(browser) == ("list", "More.Test99999") and in_sight(browser, FOCUS)
    assert elements(browser) < 500
    browser.press("Tab", modifiers=SHIFT)
    assert focused(browser)[0] == "order"
    assert search(browser, "test99999") == ["More.Test99999"]


def test_a_click_on_a_row_opens_the_test(browser: Browser, linked: Runner) -> None:
    show(browser, linked, *MIXED)
    search(browser, "is:passed prints")
    browser.click("#list .row")
    assert "from a passing test" in browser.texts("#selected")[0]
    browser.click(".close")
    assert browser.texts(".opened") == [] and focused(browser) == ("list", "Plain.Prints")


def test_a_click_on_a_bar_marks_it_and_shows_its_test(browser: Browser, linked: Runner) -> None:
    show_trouble(browser, linked)
    picture = "canvas.toDataURL()"
    x, y = browser.evaluate(
        """canvas.scrollIntoView({block: 'end'});
        const bar = lanes.flatMap(lane => lane.bars).find(bar => nameOf(bar) === 'Net.Hangs');
        setView(bar.start - bar.length, 3 * bar.length);
        const box = canvas.getBoundingClientRect();
        [box.left + xOf(bar.start + bar.length / 2),
         box.top + AXIS + (bar.row + 0.4) * laneHeight]""")
    unmarked = browser.evaluate(picture)
    browser.click_at(x, y)
    assert focused(browser) == ("picked", "Net.Hangs")
    assert browser.evaluate("location.hash") == "#test=Net.Hangs"
    assert browser.evaluate(picture) != unmarked
    browser.wait_for("$('picked').getBoundingClientRect().top < innerHeight - 100")
    assert in_sight(browser, "canvas") and in_sight(browser, FOCUS)


def test_the_timeline_works_by_keyboard_and_zooms(browser: Browser, linked: Runner) -> None:
    show_script(browser, linked, passing("A", 3, "sleep 10"), "--parallel_jobs=1")
    tab_to(browser, "#timeline")
    for _ in range(12):
        browser.press("ArrowRight")
        if browser.texts("#pointed")[0].startswith("A.T1:"):
            break
    browser.press("Enter")
    assert focused(browser) == ("picked", "A.T1") and in_sight(browser, FOCUS)
    browser.press("Escape", "ArrowLeft", "+", "+")
    assert browser.texts("#pointed")[0].startswith("A.T0:")
    share = "(view.to - view.from) / runEnd"
    assert browser.evaluate(share) == pytest.approx(0.25)
    browser.press("0")
    assert browser.evaluate(share) == 1

    y = browser.evaluate("canvas.getBoundingClientRect().top + AXIS + 5")
    for kind, x in ("mousePressed", 400), ("mouseMoved", 500), ("mouseReleased", 600):
        browser.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, x=x, y=y)
    assert browser.evaluate(share) < 0.3 and browser.texts(".opened") == []
    browser.click_at(500, y, count=2)
    assert browser.evaluate(share) == 1


@pytest.mark.parametrize("has_clipboard_api", [True, False])
def test_the_rerun_command_is_copied(
    browser: Browser, linked: Runner, has_clipboard_api: bool
) -> None:
    name = f"A.Fails{has_clipboard_api}"
    show_script(browser, linked, {name: "fail"})
    if not has_clipboard_api:
        browser.evaluate("delete Navigator.prototype.clipboard")
    tab_to(browser, ".copy")
    browser.press("Enter")
    browser.wait_for(f"{FOCUS}.textContent !== 'Copy'")
    assert browser.texts(".copy") == ["Copied"]
    browser.press("/")
    browser.call("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])
    assert browser.evaluate("$('search').value").endswith(f"scripted --gtest_filter={name}")


def contrast(*colors: list[float]) -> float:
    """As WCAG 2 defines it."""
    def luminance(color: list[float]) -> float:
        linear = [c / 3294.6 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in color]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    dark, light = sorted(map(luminance, colors))
    return (light + 0.05) / (dark + 0.05)


# Each text's colour and its background's. A label on a bar is tried on every paint.
COLORS = """{
  const pen = document.createElement('canvas').getContext('2d', {willReadFrequently: true});
  const rgb = color => {
    pen.fillStyle = color;
    pen.fillRect(0, 0, 1, 1);
    return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3);
  };
  const behind = element => {
    const color = getComputedStyle(element).backgroundColor;
    return color === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : color;
  };
  const pairs = [...document.querySelectorAll('body :not(script)')]
      .filter(element => [...element.childNodes].some(node => node.data?.trim()))
      .map(element => [element.textContent, getComputedStyle(element).color, behind(element)]);
  const paints = PAINTS.map(([, name]) => getComputedStyle(canvas).getPropertyValue(`--${name}`));
  canvas.getContext('2d').fillText = function(text, x, y) {
    for (const under of x > gutter && y > AXIS ? paints : [behind(canvas)]) {
      pairs.push([`drawn ${text}`, this.fillStyle, under]);
    }
  };
  drawTimeline();
  pairs.map(([text, ...colors]) => [text, ...colors.map(rgb)]);
}"""


def test_all_text_is_readable_in_light_and_dark(browser: Browser, linked: Runner) -> None:
    show_trouble(browser, linked)
    browser.click("#problem-list .row:last-child")
    backgrounds = set()
    for scheme in "light", "dark":
        browser.emulate(scheme=scheme)
        texts = browser.evaluate(COLORS)
        backgrounds.add(tuple(texts[0][2]))
        assert [text for text, *colors in texts if contrast(*colors) < 4.5] == []
        # In a run that was held up, no bar is wide enough for a label.
        browser.evaluate("moveCursor(lanes.flatMap(l => l.bars).find(bar => testOf(bar)));"
                         "setView(cursor.start, cursor.length)")
    assert len(backgrounds) == 2
    assert any(re.match(r"drawn \S+\.[A-Z]", text) for text, *_ in texts)


def test_names_keep_their_end_on_a_phone(browser: Browser, linked: Runner) -> None:
    browser.emulate(375, 667)
    show_script(browser, linked, {LONG: ["sleep 20", "fail"]})
    assert browser.evaluate("document.documentElement.scrollWidth") <= 375
    for place in "#problem-list", "#list", "#by-suite":
        assert browser.evaluate(f"""{{
          const name = document.querySelector('{place} .name');
          const box = name.getBoundingClientRect(), text = name.firstChild.getBoundingClientRect();
          text.left < box.left && text.right <= box.right + 1 && box.right <= 375;
        }}"""), place
    labels = browser.evaluate("""const drawn = [];
        canvas.getContext('2d').fillText = text => drawn.push(text);
        const bar = lanes[0].bars.find(testOf);
        setView(bar.start, bar.length);
        drawn""")
    assert any(label.startswith("…") and label.endswith("SnapshotGoes/17") for label in labels)


def test_optional_fields_are_shown(browser: Browser, linked: Runner) -> None:
    script = {"A.Crashes": "abort", "A.Refused": (), "A.Parked": (), "@tear_down A": "fail"}
    show_script(browser, linked, script, "--parallel_jobs=1")
    assert browser.evaluate("[$('aside').hidden, lanes[0].name]") == [True, "gw0"]

    def add_fields(data: Any) -> None:
        data.update(note="Merged from two shards.", lanes=["shard 1 gw0"])
        data["errors"][0].update(frame="in Close() at db.cc:7", folder="/kept/error")
        crashes, refused, parked = data["tests"]
        crashes[5]["attempts"][0].update(frame="in Sum() at sum.cc:12", folder=MARKUP)
        refused[2:] = [[name for name, _ in data["counts"]].index("failed"), -1, 0,
                       {"reason": "needs a GPU"}]
        parked[5:] = [{"reason": "until the disk is back", "aside": True}]

    edit_data(browser, linked, add_fields)
    assert browser.texts("#note") == ["Merged from two shards."]
    assert browser.evaluate("lanes[0].name") == "shard 1 gw0"
    for place in "#problem-list", "#cards":
        assert browser.texts(f"{place} .frame") == [
            "in Close() at db.cc:7", "in Sum() at sum.cc:12"]
    assert browser.texts(".copyable pre")[:2] == ["/kept/error", MARKUP]
    assert problems(browser)[2:] == [("failed", "A.Refused")]
    assert browser.texts("#problem-list .why")[2] == "needs a GPU"
    assert problems(browser, "#aside") == [("passed", "A.Parked")]
    assert browser.texts("#aside .why") == ["until the disk is back"]
    tab_to(browser, "#aside .row")
    browser.press("Enter")
    assert focused(browser) == ("aside-slot", "A.Parked")


def test_the_page_of_an_empty_run_works(browser: Browser, linked: Runner) -> None:
    result = show(browser, linked, "--gtest_filter=Plain.Frist")
    browser.press("/", "x", "Enter", "Escape")
    assert browser.texts("h1") == [result.last_line]
    assert "Plain.First" in browser.texts("#warnings")[0]


def show_tree(browser: Browser, tree: Tree) -> Result:
    tree.add_whole({"Db.Opens": [], "Db.Fails": "fail wrong sum"}, labels="unit;slow db")
    tree.add("c-test", shell("echo 'parse.c:12: error: no closing brace'; false"), labels="unit")
    tree.add(MARKUP, ["true"], labels=MARKUP)
    tree.add("start-db", shell("echo no disk; false"), fixtures_setup="db")
    tree.add("uses db", ["true"], fixtures_required="db")
    result = tree(HTML)
    reopen(browser, tree.run, "")
    return result


def test_a_trees_page_speaks_of_entries_programs_and_labels(browser: Browser, tree: Tree) -> None:
    show_tree(browser, tree)
    assert browser.texts("#facts")[0].startswith("5 entries: ")
    assert browser.texts("#times .by-name") == ["Entry", "Program", "Suite"]
    assert not re.search("binar", browser.evaluate("document.body.innerText"), re.IGNORECASE)
    assert dict(zip(browser.texts("#by-entry .name"), browser.texts("#by-entry .where"))) == {
        "whole": "[composed]", "c-test": "[sh]", MARKUP: "[true]", "start-db": "[sh]",
        "uses db": "[true]"}
    assert sorted(browser.texts("#by-program .name")) == ["composed", "sh", "true"]
    assert browser.texts("#by-suite .name") == ["Db"]
    assert browser.texts("#list .label") == ["slow db", "unit", "slow db", "unit", "unit", MARKUP]
    assert browser.texts("#cards .about span")[:3] == [
        "In the entry whole", "Program composed", "Labels slow db unit"]
    browser.click("#cards .label")
    assert browser.texts("#list .name") == ["Db.Opens", "Db.Fails"]
    search(browser, "onerror")
    browser.click("#list .row")
    browser.click("#selected .label")
    assert browser.texts("#list .name") == [MARKUP]
    assert browser.evaluate("[document.images.length, typeof hit]") == [0, "undefined"]


def test_the_search_finds_entries_labels_and_causes(browser: Browser, tree: Tree) -> None:
    show_tree(browser, tree)
    for query, names in {
        "label:unit": ["Db.Opens", "Db.Fails", "c-test"],
        'is:failed label:"slow db"': ["Db.Fails"],
        'label:"slow"': [],
        "label:whole": [],
        "SLOW": ["Db.Opens", "Db.Fails"],
        "program:sh": ["c-test", "start-db"],
        'entry:"uses db"': ["uses db"],
        "c-test": ["c-test"],
        "--gtest_filter=c-test:whole-Db.Opens": ["Db.Fails", "c-test"],
        "wrong sum": ["Db.Fails"],
        "script.h": ["Db.Fails"],
        "closing brace": ["c-test"],
        "no disk": ["start-db"],
        "did not pass": ["uses db"],
    }.items():
        assert search(browser, query) == names, query
    assert browser.texts("#problem-list .why")[1] == "parse.c:12: no closing brace"


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_cancelled_test_and_its_set_up_are_linked(
    browser: Browser, tree: Tree, is_merged: bool
) -> None:
    result = show_tree(browser, tree)
    if is_merged:
        (tree.run.folder / "run.html").unlink()
        tree.run.start_command([MERGE, result.report_path, HTML]).wait()
    reopen(browser, tree.run, "#test=uses+db")
    browser.click(".opened .set-up a")
    browser.wait_for("location.hash === '#test=start-db'")
    assert focused(browser) == ("cards", "start-db") and in_sight(browser, FOCUS)
    assert browser.texts("#facts")[0].startswith("5 entries: ")
    browser.click(".opened .dependants a")
    browser.wait_for("location.hash === '#test=uses+db'")
    assert focused(browser) == ("problem-slot", "uses db")


def test_a_test_has_one_time_everywhere(browser: Browser, tree: Tree) -> None:
    tree.add("wobbles", shell("[ -e once ] || { touch once; sleep 0.1; false; }"))
    result = tree(HTML, "--repeat", "until-pass:2")
    reopen(browser, tree.run, "#test=wobbles")
    (time,) = browser.texts("#list .time")
    number, unit = time.split()
    assert float(number) / (1 if unit == "s" else 1000) == pytest.approx(
        sum(attempt["seconds"] for attempt in result.test("wobbles")["attempts"]), rel=0.01)
    assert browser.texts("#by-entry .time, #by-entry .slowest") == [time, time]
    assert browser.texts(".opened h3 span.soft") == [f"{time} in 2 attempts"]
    assert browser.texts("#pointed")[0].startswith(f"wobbles: {time} in 2 attempts; attempt 2 ")


def test_an_entry_that_fails_at_its_exit_is_counted_once(browser: Browser, tree: Tree) -> None:
    tree.add_whole({"A.Sleeps": "sleep 100", "@exit": "_exit 9"})
    tree(HTML)
    reopen(browser, tree.run, "#search=is:failed")
    assert browser.texts("#by-entry .time") == browser.texts("#list .time")
    assert browser.evaluate("lanes[0].busy <= runEnd")


@pytest.mark.parametrize("in_tree", [False, True])
def test_a_process_that_is_being_stopped_is_not_idle(
    browser: Browser, tree: Tree, in_tree: bool
) -> None:
    steps = {"@environment": ["ignore_sigterm", "sleep 50"], "A.Hangs": "hang"}
    if in_tree:
        tree.add_whole(steps)
        tree(HTML, "--parallel_rule=A.Hangs timeout=2s")
    else:
        play(tree.run, steps, HTML, "--parallel_timeout=100ms")
    reopen(browser, tree.run, "")
    names, idle = browser.evaluate("""const [lane] = lanes, [{start, end}] = lane.processes;
        [lane.bars.map(nameOf), end - start - lane.busy]""")
    assert names[-2:] == ["A.Hangs", "stopping A.Hangs"]
    assert ("whole, outside its tests" in names) == in_tree
    stopping = browser.evaluate("lanes[0].layers[STOPPING][0].length")
    assert idle < stopping and "being stopped" in browser.texts("#legend span")
