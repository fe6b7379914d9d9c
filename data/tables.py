"""Tables as people save them: CSV with any common delimiter, Excel workbooks and JSON Lines."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

from unifast.data.documents import WORKBOOKS, read_document, read_sheets
from unifast.data.errors import MOST_CHARACTERS, InputError, refuse_long_text, some
from unifast.data.notes import note

JSON_LINES = (".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS, *JSON_LINES)

_DELIMITERS = ",;\t|"
_TITLE_LINES = 20  # how far down a header may stand
_LONGEST_NAME = 200  # of a column
_SLOWEST_SPEECH = 5  # seconds a letter; in milliseconds, speech takes about 60
_CLOCK = re.compile(
    r"(?:(?:(\d{1,9}):)?(\d{1,9}):)?(\d{1,12}(?:[.,]\d*)?(?:e-\d+|e\+?0*\d)?|[.,]\d+)",
    re.IGNORECASE,
)
_QUOTED = re.compile(r' *"((?:[^"]|"")*+)" *')
_FORMULA_GUARD = re.compile(r"\A'(?=[-=+@\t\r\n])")
_MARKDOWN_RULE = re.compile(r":?-{3,}:?")

Records = Iterable[tuple[int, Sequence[str]]]  # each row's line number and cells


@dataclass(frozen=True, slots=True)
class Row:
    """A row's cells by lower-case column name, with no stray spaces."""

    place: str
    cells: dict[str, str]
    header: Sequence[str] = ()  # the columns' names as they are written

    def get(self, column: str) -> str | None:
        return self.cells.get(column) or None

    def seconds(self, column: str, unit: float = 1.0) -> float | None:
        if (value := self.get(column)) is None:
            return None
        if (time := seconds(value)) is None:
            raise InputError(
                f"{self.place}: {column} is {value[:40]!r}; "
                "write seconds (75.5) or a time (0:01:15.5)"
            )
        return round(time * unit, 6)


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    names: list[str]


def seconds(text: str) -> float | None:
    """A time written as 75.5, 75,5, 1:15.5 or 00:01:15,500."""
    if not (match := _CLOCK.fullmatch(text)):
        return None
    hours, minutes, rest = (float(part.replace(",", ".")) for part in match.groups("0"))
    return round(3600 * hours + 60 * minutes + rest, 6)


def time_unit(rows: Sequence[Row], source: str) -> float:
    """The seconds in 1 of `start` and `end`: Whisper's tables count whole milliseconds."""
    if any(":" in (row.get("start") or "") for row in rows):
        return 1.0
    times = [(row.seconds("start"), row.seconds("end"), row.get("text")) for row in rows]
    if any(time % 1 for row in times for time in row[:2] if time):
        return 1.0
    paces = [(end - (start or 0)) / len(text) for start, end, text in times if end and text]
    if not paces or median(paces) < _SLOWEST_SPEECH:
        return 1.0
    note("its times were read as milliseconds.", Path(source))
    return 0.001


def read_table(path: Path, columns: Collection[str]) -> Iterator[Row]:
    """The rows below the header, which is the early line that names most of `columns`."""
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path, columns)
    parse = parse_json_lines if path.suffix.lower() in JSON_LINES else parse_table
    return parse(read_document(path), str(path), columns)


def parse_table(text: str, source: str, columns: Collection[str]) -> Iterator[Row]:
    if not (header := find_header(text, columns)):
        first = text.lstrip().partition("\n")[0][:200]
        raise _no_header(source, re.split(f"[{_DELIMITERS}]", first), columns)
    lines = text.split("\n")[header.line :]
    records = _records(lines, header.line + 1, header.delimiter, source)
    return _rows(records, f"{source}, line", columns, header.delimiter)


def find_header(text: str, columns: Collection[str]) -> Header | None:
    lines = (line for line in enumerate(text.split("\n", 1000)[:1000]) if line[1].strip())
    candidates = (
        Header(number, delimiter, _lowered(line[:MOST_CHARACTERS].split(delimiter)))
        for number, line in islice(lines, _TITLE_LINES)
        for delimiter in _DELIMITERS
    )
    best = max(candidates, key=lambda header: _named(header.names, columns), default=None)
    return best if best and _named(best.names, columns) else None


def parse_json_lines(text: str, source: str, columns: Collection[str]) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            place = f"{source}, line {number}"
            yield json_row(parse_json(line, place), place, columns)


def parse_json(text: str, place: str) -> object:
    try:
        return json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: not valid JSON ({error})") from error


def json_row(record: object, place: str, columns: Collection[str]) -> Row:
    if not isinstance(record, Mapping):
        raise InputError(f"{place}: expected a JSON object")
    cells = dict(zip(_column_names(record, columns, place), record.values(), strict=True))
    if nested := [name for name in columns if isinstance(cells.get(name), list | dict)]:
        raise InputError(f"{place}: {nested[0]} must be text or a number")
    texts = {k: "" if isinstance(v, list | dict | None) else str(v) for k, v in cells.items()}
    return Row(place, {name: text.strip() for name, text in texts.items()}, tuple(record))


def _read_workbook(path: Path, columns: Collection[str]) -> Iterator[Row]:
    sheets = {name: rows for name, rows in read_sheets(path).items() if any(map(any, rows))}
    named = {
        (name, index): _named(_lowered(cells), columns)
        for name, rows in sheets.items()
        for index, cells in enumerate(rows[:_TITLE_LINES])
    }
    if not any(named.values()):
        first = (cells for rows in sheets.values() for cells in rows if any(cells))
        raise _no_header(str(path), next(first, []), columns)
    name, index = max(named, key=named.__getitem__)
    if others := [other for other in sheets if other != name]:
        note(f"only the sheet {name} was read, not {some(others)}.", path)
    return _rows(enumerate(sheets[name][index:], start=index + 1), f"{path}, row", columns)


def _records(lines: Sequence[str], first: int, delimiter: str, source: str) -> Records:
    """Programs write tabs with no quoting, so quotes count only if a line is not a whole row."""
    width = lines[0].count(delimiter)
    if delimiter in "\t|" and all(n.count(delimiter) == width for n in lines if n.strip()):
        for number, line in enumerate(lines, start=first):
            yield number, [_unquoted(cell) for cell in line.split(delimiter)]
        return
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for cells in reader:
            if delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                raise csv.Error("a quotation mark opens here and closes in a later row")
            yield number, cells
            number = first + reader.line_num
    except csv.Error as error:
        refuse_long_text(lines[number - first], f"{source}, line {number}")
        raise InputError(f"{source}, line {number}: broken quoting ({error})") from error


def _unquoted(cell: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := _QUOTED.fullmatch(cell)) else cell


def _rows(
    records: Records, where: str, columns: Collection[str], delimiter: str | None = None
) -> Iterator[Row]:
    """The first record is the header. Empty rows and repeated headers are skipped."""
    header: list[str] = []
    names: list[str] = []
    for number, record in records:
        place = f"{where} {number}"
        cells = [_FORMULA_GUARD.sub("", cell).strip() for cell in record]
        if not header:
            header, names = cells, _column_names(cells, columns, place)
        elif delimiter and any(cells[len(header) :]):
            raise InputError(
                f"{place}: {len(cells)} cells under {len(header)} columns; "
                f"put quotes around text that contains {delimiter!r}"
            )
        elif delimiter == "|" and all(map(_MARKDOWN_RULE.fullmatch, filter(None, cells))):
            continue
        elif any(cells) and (len(names) == 1 or _lowered(cells) != names):
            yield Row(place, dict(zip(names, cells, strict=False)), header)


def _lowered(cells: Iterable[str]) -> list[str]:
    return [" ".join(cell[:_LONGEST_NAME].split()).strip('"*\ufeff').lower() for cell in cells]


def _named(names: Iterable[str], columns: Collection[str]) -> int:
    return len({*names} & {*columns})


def _column_names(cells: Iterable[str], columns: Collection[str], place: str) -> list[str]:
    names = _lowered(cells)
    if repeated := [name for name in columns if names.count(name) > 1]:
        raise InputError(f"{place}: the column {repeated[0]!r} appears twice")
    return names


def _no_header(source: str, first: Sequence[str], columns: Collection[str]) -> InputError:
    if not any(first):
        return InputError(f"{source}: the file is empty")
    return InputError(
        f"{source}: found no header that names any of {', '.join(columns)}; "
        f"it begins with {some((cell.strip()[:40] for cell in first if cell), 20)}"
    )
