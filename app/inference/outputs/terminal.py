"""Scores as a table. It is laid out here, as rich's own takes a second for each thousand rows."""

import shutil
import sys
from textwrap import wrap

from rich.cells import cell_len

from unifast.app.inference.outputs.wording import MODALITY_NAMES, clock
from unifast.app.inference.results import Scores

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")
_WIDEST = 40  # a longer cell pushes on the rest of its own row, and widens no other
_LEAST_ROOM = 20  # to wrap text in
_GAP = "  "


def print_table(scores: Scores) -> None:
    """Columns that are empty throughout are left out. Text is wrapped only on a terminal."""
    rows = [
        {
            "id": turn.id,
            "time": clock(turn.start),
            "speaker": turn.speaker,
            "emotion": turn.emotion or "-",
            "p": turn.confidence and f"{turn.confidence:.2f}",
            "from": "+".join(MODALITY_NAMES[name] for name in turn.modalities),
            "text": turn.text,
        }
        for turn in scores.utterances
    ]
    if not rows:
        return
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    if len(scores.conversations) == 1 and all(row["time"] for row in rows):
        columns.remove("id")

    table = [columns, *([_shown(row[name] or "") for name in columns] for row in rows)]
    widths = [min(max(map(cell_len, cells)), _WIDEST) for cells in zip(*table, strict=True)][:-1]
    indent = sum(widths) + len(_GAP) * len(widths)
    room = shutil.get_terminal_size().columns - indent if sys.stdout.isatty() else 0
    lines = []
    for *cells, last in table:
        padded = (cell + " " * (n - cell_len(cell)) for cell, n in zip(cells, widths, strict=True))
        if _LEAST_ROOM <= room < len(last):
            last = ("\n" + " " * indent).join(wrap(last, room))
        lines.append(_GAP.join([*padded, last]).rstrip())
    print("\n".join(lines))


def _shown(content: object) -> str:
    """Text from a file, without what would steer the terminal or what it cannot show."""
    encoding = sys.stdout.encoding or "utf-8"
    return str(content).translate(_CONTROLS).encode(encoding, "replace").decode(encoding)
