"""Scores as a page to review them on: one file, which `serve` shows too.

The templates hold all that can be read. The scripts add filters, playback and corrections.
"""

import csv
import io
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from unifast.app.inference.outputs.records import as_csv
from unifast.app.inference.outputs.review.assets import SCRIPT, STYLE, policy_hash
from unifast.app.inference.outputs.review.conversation import ConversationView
from unifast.app.inference.outputs.review.palette import Palette
from unifast.app.inference.outputs.wording import MODALITY_NAMES, clock
from unifast.app.inference.results import Scores, likeliest
from unifast.app.inference.summary import UNSURE, is_emotional

# Before the rows are parsed, so that a browser which can run the rest draws only the first ones.
_EARLY = 'if (Map.groupBy) document.currentScript.parentNode.classList.add("scripted");'
_START = SCRIPT + 'if (Map.groupBy) new Review(document.querySelector(".review"));\n'

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
_TEMPLATES.globals |= {
    "MODALITY_NAMES": MODALITY_NAMES,
    "UNSURE": UNSURE,
}
_TEMPLATES.filters |= {
    "clock": clock,
    "likeliest": likeliest,
    "percent": "{:.0%}".format,
    "counted": lambda count, noun: f"{count:,} {noun}{'s' * (count != 1)}",
}


def as_html(scores: Scores, folder: Path | None = None) -> str:
    """The page looks for its recordings from `folder`, where it is saved, or else beside it."""
    views = [
        ConversationView(f"c{number}", summary, turns, scores.unsure_below)
        for number, (summary, turns) in enumerate(
            zip(scores.summary, scores.conversations.values(), strict=True), start=1
        )
    ]
    title = views[0].summary.conversation if len(views) == 1 else f"{len(views)} conversations"
    palette = Palette(scores.labels)
    data = {
        "title": title,
        "labels": scores.labels,
        "emotional": list(filter(is_emotional, scores.labels)),
        "classes": list(palette.classes.items()),
        "conversations": [view.for_script(scores.labels, folder) for view in views],
        "manifest": _manifest(scores, folder),
    }
    return _TEMPLATES.get_template("page.html").render(
        title=title,
        views=views,
        palette=palette,
        notes=[note for note in scores.notes if not note.endswith(tuple(scores.failures))],
        failures=scores.failures,
        data=data,
        style=STYLE,
        script=_START,
        early_script=_EARLY,
        script_hashes=" ".join(map(policy_hash, (_EARLY, _START))),
    )


def _manifest(scores: Scores, folder: Path | None) -> list[list[str]]:
    """The cells of the scores' CSV, with the rows in the page's order."""
    turns = [turn for talk in scores.conversations.values() for turn in talk]
    text = as_csv(replace(scores, utterances=turns), folder)
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")))
