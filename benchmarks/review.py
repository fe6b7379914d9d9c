"""How fast the review page opens and filters: python benchmarks/review.py [TURNS]

It needs Chromium and Firefox with their drivers, as the tests do. The turns are made up, since
only their number and length matter here.
"""

import shutil
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from selenium import webdriver

from unifast.app.inference.outputs.review import as_html
from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.data.conversation import Span, Utterance

LABELS = ["neutral", "happy", "sad", "angry", "fearful", "disgusted", "surprised"]
SPEAKERS = ["Ana", "Ben", "Chloé", "Dev", "Eun-ji", "Farid", "Grace", "Hugo"]
SENTENCE = "we should think about the budget before friday and then ask what they really want"
REPEATS = 3

# Both wait for a frame to be drawn: a timer that is set in one fires after its painting.
OPENED = """
requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())));
"""
FILTERED = """
const [name, value, done] = arguments;
const field = document.querySelector(`.filters [name=${name}]`);
const start = performance.now();
field.value = value;
field.dispatchEvent(new Event(name === "words" ? "input" : "change"));
requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
"""
FILTERS = [("words", "budget friday"), ("speaker", "2"), ("emotion", "3")]


def made_up(count: int, labels: list[str] = LABELS) -> Scores:
    random, turns, clock = np.random.default_rng(0), [], 0.0

    def probabilities() -> dict[str, float]:
        weights = np.full(len(labels), 0.15)
        weights[0 if random.random() < 0.8 else random.integers(len(labels))] = 2
        return dict(zip(labels, random.dirichlet(weights).tolist(), strict=True))

    for number in range(count):
        words = random.choice(SENTENCE.split(), random.integers(3, 25))
        start, clock = clock, round(clock + 0.2 * len(words), 2)
        text, span = " ".join(words).capitalize() + ".", Span(Path("meeting.wav"), start, clock)
        turn = Utterance(str(number), str(random.choice(SPEAKERS)), start, clock, text, span)
        alone = {"text": probabilities(), "audio": probabilities()}
        turns.append(ScoredUtterance.of("meeting", turn, probabilities(), alone))
    return Scores(labels, turns, [], 0.4)


def chromium() -> webdriver.Remote:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in ("--headless", "--no-sandbox", "--disable-gpu"):
        options.add_argument(argument)
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def firefox() -> webdriver.Remote:
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("--headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def measure(browser: webdriver.Remote, page: Path) -> dict[str, list[float]]:
    """Milliseconds. Each filter is timed as it is set and as it is cleared; the slower counts."""
    browser.set_window_size(1400, 900)
    time.sleep(3)  # a browser is busy for a while after it starts
    times: dict[str, list[float]] = {}
    for _ in range(REPEATS):
        browser.get("about:blank")
        browser.get(page.as_uri())
        times.setdefault("open", []).append(browser.execute_async_script(OPENED))
        browser.execute_script("document.querySelector('.workspace').scrollIntoView()")
        for name, value in FILTERS:
            both = []
            for one in (value, ""):
                both.append(browser.execute_async_script(FILTERED, name, one))
                time.sleep(1)  # for the rows out of sight to follow, so that each starts afresh
            times.setdefault(f"filter by {name}", []).append(max(both))
    return times


def main(count: int) -> None:
    scores, start = made_up(count), time.perf_counter()
    html = as_html(scores)
    print(f"{count:,} turns: {len(html) / 1e6:.1f} MB in {time.perf_counter() - start:.2f} s")
    with TemporaryDirectory() as folder:
        (page := Path(folder, "page.html")).write_text(html, encoding="utf-8")
        for launch in (chromium, firefox):
            with launch() as browser:
                print(launch.__name__, browser.capabilities["browserVersion"])
                for job, times in measure(browser, page).items():
                    print(f"  {job:18} median {median(times):5.0f} ms, worst {max(times):5.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5000)
