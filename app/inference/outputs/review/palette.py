"""A colour of its own for each label, however many there are."""

from collections.abc import Iterator, Sequence
from itertools import count

from unifast.app.inference.summary import UNSURE

# By how the label begins, so that "anger" and "angry" look alike.
_CUSTOMARY = {
    ("neu",): "#9aa3af",
    ("hap", "joy"): "#e9ad0c",
    ("sad",): "#3f7fdc",
    ("ang",): "#dc4437",
    ("fea",): "#9163d9",
    ("disg",): "#3f9b57",
    ("sur",): "#1fb2c7",
    ("exc",): "#f07c26",
    ("fru",): "#c4508f",
}
_GOLDEN_ANGLE = 137.5  # in degrees; its multiples stay far apart on the colour wheel
_LIGHTNESSES = (0.70, 0.52, 0.80, 0.61)


class Palette:
    """Labels are users' text, so the styles know them only by their `classes`."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.classes: dict[str | None, str] = {}
        self.colours: dict[str, str] = {}  # by class
        unused, spare = dict(_CUSTOMARY), _spare_colours()
        for number, label in enumerate(labels):
            starts = next((starts for starts in unused if label.lower().startswith(starts)), None)
            self.classes[label] = f"e{number}"
            self.colours[f"e{number}"] = unused.pop(starts) if starts else next(spare)
        self.classes |= {UNSURE: "unsure", None: "none"}


def _spare_colours() -> Iterator[str]:
    for step in count():
        lightness = _LIGHTNESSES[step % len(_LIGHTNESSES)]
        yield f"oklch({lightness} 0.13 {(350 + step * _GOLDEN_ANGLE) % 360:g})"
