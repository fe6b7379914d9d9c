"""The CSV that `score` writes, once a person has corrected it."""

from collections.abc import Collection
from math import isclose

from unifast.data.errors import InputError
from unifast.data.tables import Row

_PROBABILITY = "p_"


def is_scored(columns: Collection[str]) -> bool:
    return "emotion" in columns and any(name.startswith(_PROBABILITY) for name in columns)


def corrected_emotion(row: Row) -> str | None:
    """`emotion`, unless it is the model's own answer: a class that no other beats."""
    emotion = (row.get("emotion") or "").lower()
    if not emotion:
        return None
    probabilities = {
        name.removeprefix(_PROBABILITY): _probability(row, name)
        for name, cell in row.cells.items()
        if cell and name.startswith(_PROBABILITY)
    }
    if not probabilities:
        return emotion
    # A spreadsheet saves numbers as it shows them, perhaps with two digits.
    if not isclose(sum(probabilities.values()), 1, abs_tol=0.005 * len(probabilities) + 0.01):
        raise InputError(
            f"{row.place}: the p_ columns do not add up to 1, so a corrected emotion cannot be "
            "told from the model's; keep them all, or delete them all and fill in `label`"
        )
    return None if probabilities.get(emotion) == max(probabilities.values()) else emotion


def _probability(row: Row, column: str) -> float:
    cell = row.cells[column].replace(",", ".")
    try:
        return float(cell[:-1]) / 100 if cell.endswith("%") else float(cell)
    except ValueError as error:
        raise InputError(f"{row.place}: {column} is {cell[:40]!r}, not a probability") from error
