"""The review page, saved and served, in real browsers. One file, so that each starts once."""

import json
import shutil
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import pytest
from axe_playwright_python.base import AXE_SCRIPT
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from unifast.app.inference.outputs.records import as_csv
from unifast.app.inference.outputs.review import as_html
from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.app.starter import SAMPLE_RECORDING
from unifast.data.conversation import Span, Utterance
from unifast.data.corpora import read_corpus

LABELS = ["neutral", "happy", "angry"]
MARKUP = "<img src=x onerror=alert(1)> Café"
SPOKEN = {
    0: ("happy", 0.8, MARKUP),
    7: ("happy", 0.36, '=Maybe, "who" knows'),
    60: ("angry", 0.45, "Well."),
    100: ("angry", 0.99, "That is outrageous!"),
}
CUES = """WEBVTT

00:00.500 --> 00:03.500
<v Nora>Good morning.

00:04.500 --> 00:07.500
<v Sam>Hello.
"""

in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def launch_chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for name in ("headless", "no-sandbox", "disable-gpu", "mute-audio", "disable-dev-shm-usage"):
        options.add_argument(f"--{name}")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def launch_firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("--headless")
    preferences = {
        "browser.download.dir": str(downloads),
        "browser.download.folderList": 2,
        "browser.download.alwaysOpenPanel": False,
        "dom.ipc.processPrelaunch.enabled": False,
        "fission.autostart": False,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH")


class Browser:
    def __init__(self, driver, downloads):
        self.driver, self.downloads, self.run = driver, downloads, driver.execute_script

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.run("return document.querySelector(arguments[0])?.textContent", selector) or ""

    def wait(self, condition):
        return WebDriverWait(self.driver, 30, 0.05).until(lambda _: condition())

    def expect(self, selector, text):
        self.wait(lambda: text in self.text(selector))

    def click(self, selector):
        self.find(selector).click()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def download(self, button):
        button.click()

        def finished():
            files = [file for file in self.downloads.iterdir() if file.suffix in {".csv", ".json"}]
            return [file for file in files if file.stat().st_size]

        (file,) = self.wait(finished)
        return file.rename(self.downloads.parent / file.name)

    @property
    def current(self):
        return self.find("li[aria-current]").get_attribute("id")

    @property
    def shown(self):
        rows = "document.querySelectorAll('.transcript ol:not(.empty) li:not([hidden])')"
        return self.run(f"return [...{rows}].map(row => row.id)")

    def is_in_sight(self, selector):
        """Whether its top and its bottom are in the window, with nothing over them."""
        return self.run(
            """const one = document.querySelector(arguments[0]), box = one.getBoundingClientRect();
            const isOnTop = (y) => one.contains(document.elementFromPoint(box.left + 30, y));
            return isOnTop(box.top + 2) && isOnTop(box.bottom - 2);""",
            selector,
        )

    def player(self, name):
        return self.run(f"return document.querySelector('video').{name}")

    def violations(self):
        self.run(AXE_SCRIPT)
        found = self.driver.execute_async_script(
            """axe.run({resultTypes: ["violations"], preload: false})
            .then((all) => arguments[0](all.violations));"""
        )
        return [(one["id"], one["impact"], one["nodes"][0]["html"]) for one in found]

    @contextmanager
    def as_a_phone_in_the_dark(self):
        command = self.driver.execute_cdp_cmd
        screen = {"width": 375, "height": 667, "deviceScaleFactor": 1, "mobile": False}
        command("Emulation.setDeviceMetricsOverride", screen)
        command(
            "Emulation.setEmulatedMedia",
            {"features": [{"name": "prefers-color-scheme", "value": "dark"}]},
        )
        try:
            yield
        finally:
            command("Emulation.clearDeviceMetricsOverride", {})
            command("Emulation.setEmulatedMedia", {})


@pytest.fixture(scope="module")
def browsers(tmp_path_factory):
    started = {}

    def get(name):
        if name not in started:
            (downloads := tmp_path_factory.mktemp(name) / "downloads").mkdir()
            driver = {"chromium": launch_chromium, "firefox": launch_firefox}[name](downloads)
            started[name] = Browser(driver, downloads)
            driver.set_window_size(1280, 900)
        return started[name]

    yield get
    for one in started.values():
        one.driver.quit()


@pytest.fixture(params=["chromium", "firefox"])
def browser(browsers, request):
    browser = browsers(request.param)
    yield browser
    browser.run("localStorage.clear(); sessionStorage.clear()")
    browser.driver.get("about:blank")


def meeting(recording, name="meeting", count=120):
    """Quarter-second turns of two speakers, neutral but for `SPOKEN`."""
    turns = []
    for row in range(count):
        emotion, top, text = SPOKEN.get(row, ("neutral", 0.9, f"Item {row}."))
        shares = {label: top if label == emotion else (1 - top) / 2 for label in LABELS}
        span, speaker = Span(recording, row / 4, (row + 1) / 4), ("Ann", "שרה")[row % 2]
        turn = Utterance(f"{name}-{row}", speaker, span.start, span.end, text, span)
        turns.append(ScoredUtterance.of(name, turn, shares, {"audio": shares}))
    return Scores(LABELS, turns, ["A note."], unsure_below=0.4)


@pytest.fixture
def recording(tmp_path):
    (tmp_path / "calls").mkdir()
    return Path(shutil.copy(SAMPLE_RECORDING, tmp_path / "calls/Zoë #1.opus"))


@pytest.fixture
def save(browser, tmp_path):
    def save(scores):
        (page := tmp_path / "page.html").write_text(as_html(scores, tmp_path), encoding="utf-8")
        browser.driver.get(page.as_uri())
        # With no sound device, Firefox plays only what is muted.
        browser.run("document.querySelectorAll('video').forEach(one => one.muted = true)")

    return save


def test_moments_are_found_by_overview_timeline_and_filters(browser, save, recording):
    save(meeting(recording))
    browser.click(".overview .moment")
    browser.press(" ")
    browser.find("[name=words]").send_keys("cafe")
    assert browser.shown == ["c1-1"]
    assert browser.text("#c1-1 p") == MARKUP
    assert browser.text(".count") == "1 of 120 turns"
    browser.find("[name=words]").send_keys(Keys.BACKSPACE * 4)
    browser.wait(lambda: len(browser.shown) == 120)
    Select(browser.find("[name=emotion]")).select_by_visible_text("Any but neutral")
    assert browser.shown == ["c1-1", "c1-61", "c1-101"]
    Select(browser.find("[name=emotion]")).select_by_visible_text("unsure")
    assert browser.shown == ["c1-8"]
    assert browser.find(".transcript").size["height"] < 2 * browser.find("#c1-8").size["height"]
    Select(browser.find("[name=speaker]")).select_by_visible_text("Ann")
    assert browser.shown == []

    recording.unlink()  # so that nothing plays on from the turn that is picked
    browser.driver.refresh()
    lane = browser.find(".lanes svg")
    browser.run("arguments[0].scrollIntoView({block: 'center'})", lane)
    offset = lane.size["width"] * (100.5 / 120 - 0.5)
    ActionChains(browser.driver, 0).move_to_element_with_offset(lane, offset, 0).click().perform()
    assert browser.current == "c1-101"
    browser.press(Keys.RIGHT, "+")
    assert browser.current == "c1-102"
    assert "slider" in browser.driver.switch_to.active_element.aria_role
    browser.wait(lambda: browser.is_in_sight("#c1-102") and browser.is_in_sight(".timeline"))
    assert browser.run("return document.querySelector('.scroller').scrollLeft") > 0


def test_playback_and_the_transcript_follow_each_other(browser, save, recording):
    save(meeting(recording))
    browser.wait(lambda: browser.player("readyState"))
    browser.click(".overview .moment")
    assert browser.player("currentTime") >= 25
    browser.wait(lambda: int(browser.current[3:]) > 101)
    browser.press(" ")
    assert browser.player("paused")
    browser.run("document.querySelector('video').currentTime = 15.1")
    browser.wait(lambda: browser.current == "c1-61" and browser.is_in_sight("#c1-61"))


def test_corrections_outlast_slips_and_become_a_manifest(browser, save, recording):
    save(scores := meeting(recording))
    browser.click("[name=check]")
    assert browser.current == "c1-8"
    ActionChains(browser.driver, 0).double_click(browser.find(".choices > :nth-child(3)")).perform()
    assert browser.current == "c1-61"
    browser.press("2", "u")
    assert (browser.current, browser.text("#c1-61 .emotion")) == ("c1-61", "angry")
    browser.press("1")
    name = browser.find("[name=name]")
    name.send_keys(Keys.BACKSPACE * 3, "=Zoë, Sr.", Keys.ENTER)
    browser.driver.refresh()
    assert browser.text("#c1-61 .who") == browser.text(".speakers .who") == "=Zoë, Sr."

    manifest = browser.download(browser.find(".panel .download"))
    assert manifest.name == "meeting.labels.csv"
    assert manifest.read_text("utf-8").split()[0] == as_csv(scores).split()[0]
    assert "'=Zoë" in manifest.read_text("utf-8")
    corpus = read_corpus(manifest)
    turns = corpus.utterances
    assert {t.id: t.label for t in turns if t.label} == {
        "meeting-7": "angry",
        "meeting-60": "neutral",
    }
    assert [(t.text, t.audio) for t in turns] == [(t.text, t.audio) for t in scores.utterances]
    assert ({t.speaker for t in turns}, corpus.notes) == ({"=Zoë, Sr.", "שרה"}, ())


@in_chromium
def test_a_moved_recording_is_found_beside_the_page_or_chosen(browser, save, recording, tmp_path):
    beside = recording.rename(tmp_path / recording.name)
    save(meeting(recording, count=2))
    browser.wait(lambda: browser.player("readyState"))
    assert (
        read_corpus(browser.download(browser.find(".download"))).utterances[0].audio.path == beside
    )
    elsewhere = beside.rename(tmp_path / "other.opus")
    browser.driver.refresh()
    browser.expect(".trouble", "Zoë #1.opus is not at hand")
    browser.find(".choose input").send_keys(str(elsewhere))
    browser.wait(lambda: browser.player("readyState"))
    assert browser.text(".trouble") == ""


@in_chromium
@pytest.mark.parametrize(
    ("codecs", "lacking"), [(("mpeg4", "aac"), "picture"), (("libvpx", "ac3"), "sound")]
)
def test_a_video_that_is_half_played_gets_a_note(browser, save, tmp_path, codecs, lacking):
    with av.open(video := tmp_path / "old.mkv", "w") as media:
        picture = media.add_stream(codecs[0], 25, width=32, height=32)
        sound = media.add_stream(codecs[1], 48_000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 96_000), np.float32), "fltp", "mono")
        silence.sample_rate = 48_000
        frames = [av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8)) for _ in range(50)]
        for stream, parts in ((picture, frames), (sound, [silence])):
            media.mux([packet for part in (*parts, None) for packet in stream.encode(part)])
    scores = meeting(video, count=2)
    save(replace(scores, utterances=[replace(t, video=t.audio) for t in scores.utterances]))
    browser.click("#c1-1")
    browser.expect(".trouble", f"this recording’s {lacking}")


@in_chromium
def test_a_folders_index_opens_each_conversation_and_one_manifest_has_all(browser, save, recording):
    first, second = (meeting(recording, name, 3) for name in ("monday", "friday"))
    save(replace(first, utterances=first.utterances + second.utterances, failures=["a.mp4: bad"]))
    assert not browser.violations()
    browser.click("tr:last-child th a")
    browser.wait(lambda: not browser.find("#index").is_displayed())
    browser.click("#c2 .choices button")
    browser.driver.back()
    browser.wait(lambda: browser.find("#index").is_displayed())
    turns = read_corpus(browser.download(browser.find("#index .download"))).utterances
    assert [turn.label for turn in turns] == [None, None, None, "neutral", None, None]


@in_chromium
def test_it_is_accessible_and_fits_a_phone_whose_panel_covers_no_turn(browser, save, recording):
    save(meeting(recording, count=12))
    browser.click("[name=check]")
    browser.press("3")
    assert not browser.violations()
    with browser.as_a_phone_in_the_dark():
        assert browser.run("return document.documentElement.scrollWidth") <= 375
        browser.run("document.querySelector('li[aria-current]').focus()")
        for key, row in {Keys.HOME: "#c1-1", Keys.DOWN * 6: "#c1-7"}.items():
            browser.press(" " * (not browser.player("paused")), key)
            browser.wait(lambda row=row: browser.is_in_sight(row))
        assert not browser.violations()


@in_chromium
def test_every_turn_reads_with_no_script(browser, save, recording):
    browser.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        save(meeting(recording))
        browser.click(".overview .moment")
        assert browser.is_in_sight("#c1-101")
        assert not browser.driver.find_elements("css selector", "button, input, select")
    finally:
        browser.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


def choose(browser, *files):
    for file in files:
        browser.find("#files").send_keys(str(file))


@pytest.fixture
def subtitles(tmp_path):
    (tmp_path / "words.vtt").write_text(CUES)
    return tmp_path / "words.vtt"


def test_files_given_one_by_one_are_scored_and_nothing_is_lost_by_a_slip(
    browser, client, recording, tmp_path
):
    browser.driver.get(str(client.base_url))
    browser.find("#dialogue").send_keys("Ana: Keep this.")
    choose(browser, recording)
    browser.run(
        """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([arguments[0]], "words.vtt"));
        document.dispatchEvent(Object.assign(new Event("drop"), {dataTransfer}));""",
        CUES,
    )
    browser.click("#with-files .primary")
    browser.expect("#c1-2", "Hello.")
    assert "voice" in browser.text("#c1-2 .alone")
    browser.click(".choices button")

    browser.driver.refresh()
    browser.expect("#c1-1 .emotion", client.get("/v1/model").json()["labels"][0])
    browser.wait(lambda: browser.player("readyState"))
    manifest = browser.download(browser.find(".download"))
    first, second = read_corpus(manifest.rename(recording.with_name("labels.csv"))).utterances
    assert (first.audio.path, bool(first.label), second.label) == (recording, True, None)
    result = browser.download(browser.find("#downloads button"))
    assert result.name == "Zoë #1.emotions.json"
    assert len(json.loads(result.read_text("utf-8"))["utterances"]) == 2

    browser.click("#another")
    (tmp_path / "a.mp4").write_text("junk")
    choose(browser, tmp_path / "a.mp4")
    assert "words.vtt" not in browser.text("#chosen")
    browser.click("#with-files .primary")
    browser.expect("#problem", "a.mp4: not audio or video")
    assert browser.find("#dialogue").get_property("value") == "Ana: Keep this."
    assert "Hello." in browser.text("#c1-2")


@in_chromium
def test_the_key_is_asked_for_first_and_a_wrong_one_sends_nothing(browser, serve):
    browser.driver.get(str(serve("sécret").base_url))
    browser.wait(browser.find("#key").is_displayed)
    browser.find("#key").send_keys("guess")
    browser.find("#dialogue").send_keys(f"Ann: {MARKUP} went 3 --> 5")
    browser.click("#with-text .primary")
    browser.expect("#problem", "That API key is wrong.")
    asked = "return performance.getEntriesByType('resource').map(entry => entry.name)"
    assert not any("score" in address for address in browser.run(asked))
    browser.click("#intake summary")
    assert not browser.violations()

    browser.find("#key").clear()
    browser.find("#key").send_keys("sécret")
    browser.click("#with-text .primary")
    browser.expect("#c1-1 p", "went 3 --> 5")
    assert not browser.run("return document.images.length")
    assert not browser.violations()
    browser.click("#forget")
    browser.driver.switch_to.alert.accept()
    browser.wait(lambda: not browser.text("#result"))
    browser.driver.refresh()
    browser.wait(lambda: any("v1/model" in address for address in browser.run(asked)))
    assert not browser.text("#result")


@in_chromium
def test_a_long_recording_behind_a_proxy_shows_its_queue_and_progress_and_can_be_cancelled(
    browser, client, nginx, slow, recording, subtitles
):
    browser.driver.get(nginx(client))
    choose(browser, recording, subtitles)
    with client.stream("POST", "/v1/score/stream", files={"media": recording.read_bytes()}):
        assert slow.begun.wait(30)
        browser.click("#with-files .primary")
        browser.expect("#stage", "In the queue, behind 1 request")
    browser.expect("#stage", "Transcribing")
    slow.stopped.clear()
    browser.click("#cancel")
    assert slow.stopped.wait(30)

    browser.click("#with-files .primary")
    browser.expect("#left", "25%")
    time.sleep(2)  # past the proxy's timeout
    slow.release.set()
    browser.expect("#c1-2", "Hello.")
