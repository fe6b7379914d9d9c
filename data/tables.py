"""Tables as people save them: CSV with any common delimiter, and JSON Lines."""

import csv
import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from unifast.data.errors import InputError, read_limited_text

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20  # how far down a header may stand
_CLOCK = re.compile(
    r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d*)?(?:e-\d+|e\+?0*\d)?|[.,]\d+)", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Row:
    """A row's cells by lower-case column name, with no stray spaces."""

    place: str
    cells: dict[str, str]

    def get(self, column: str) -> str | None:
        return self.cells.get(column) or None

    def seconds(self, column: str) -> float | None:
        """A time written as 75.5, 75,5, 1:15.5 or 00:01:15,500."""
        if (value := self.get(column)) is None:
            return None
        if not (match := _CLOCK.fullmatch(value)):
            raise InputError(
                f"{self.place}: {column} is {value!r}; write seconds (75.5) or a time (0:01:15.5)"
            )
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0"))
        return round(3600 * hours + 60 * minutes + seconds, 6)


def read_csv(path: Path, columns: Collection[str]) -> Iterator[Row]:
    """The rows below the header, which is the early line that names most of `columns`."""
    lines = [line + "\n" for line in read_limited_text(path).split("\n")]
    title_lines, delimiter = _find_header(lines, columns, path)
    reader = csv.reader(lines[title_lines:], delimiter=delimiter, strict=True)
    line = title_lines + 1
    try:
        header = _column_names(next(reader), columns, f"{path}, line {line}")
        line = title_lines + reader.line_num + 1
        for cells in reader:
            place, line = f"{path}, line {line}", title_lines + reader.line_num + 1
            cells = [cell.strip() for cell in cells]
            if any(cells[len(header) :]):
                raise InputError(
                    f"{place}: {len(cells)} cells under {len(header)} columns; "
                    f"put quotes around text that contains {delimiter!r}"
                )
            if any(cells) and [cell.lower() for cell in cells] != header:
                yield Row(place, dict(zip(header, cells, strict=False)))
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: broken quoting ({error})") from error


def read_json_lines(path: Path, columns: Collection[str]) -> Iterator[Row]:
    for number, line in enumerate(read_limited_text(path).split("\n"), start=1):
        place = f"{path}, line {number}"
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_constant=lambda _: None)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{place}: not valid JSON ({error})") from error
        if not isinstance(record, dict):
            raise InputError(f"{place}: expected one JSON object a line")
        cells = dict(zip(_column_names(record, columns, place), record.values(), strict=True))
        if nested := [name for name in columns if isinstance(cells.get(name), list | dict)]:
            raise InputError(f"{place}: {nested[0]} must be text or a number")
        yield Row(place, {k: "" if v is None else str(v).strip() for k, v in cells.items()})


def _find_header(lines: list[str], columns: Collection[str], path: Path) -> tuple[int, str]:
    matches = {
        (index, delimiter): len(
            {cell.strip('"\n ').lower() for cell in line.split(delimiter)} & {*columns}
        )
        for index, line in enumerate(lines[:_TITLE_LINES])
        for delimiter in _DELIMITERS
    }
    best = max(matches, key=matches.__getitem__)
    if not matches[best]:
        raise InputError(f"{path}: found no header that names any of {', '.join(columns)}")
    return best


def _column_names(cells: Collection[str], columns: Collection[str], place: str) -> list[str]:
    names = [cell.strip().strip('"').lower() for cell in cells]
    if repeated := [name for name in columns if names.count(name) > 1]:
        raise InputError(f"{place}: the column {repeated[0]!r} appears twice")
    return names
