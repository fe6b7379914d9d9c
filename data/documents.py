"""The text of a transcript or manifest, however it was saved, within the limits."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import BinaryIO
from warnings import catch_warnings
from zipfile import ZipFile

from unifast.data.errors import InputError, reading
from unifast.data.notes import note

MOST_MEGABYTES, MOST_LINES, MOST_CELLS = 100, 1_000_000, 20_000_000
MOST_COMPRESSION = 100  # of a Word or Excel file that unpacks to over 10 MB
WORKBOOKS = (".xlsx", ".xlsm")

# A few accents cannot tell Windows-1252 from the code pages that share letters with it.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5", "cp932", "cp949"),
)
_COLOUR = r"\x1b\[[\d;]*m"  # a terminal's, which chardet takes for a sign of binary data
# Colours, padding, and the fence that a chat puts around a pasted file.
_DEBRIS = re.compile(rf"{_COLOUR}|\0|^```\w*$", re.MULTILINE)


def read_document(path: Path) -> str:
    """Of a Word file, a line a paragraph, and a table's cells parted by tabs."""
    if path.suffix.lower() == ".docx":
        return _limited("\n".join(_paragraphs(path)), str(path))
    import chardet

    with _opened(path) as file:
        content = file.read()
    plain = re.sub(_COLOUR.encode(), b"", content)
    found = chardet.detect(plain, max_bytes=len(plain) + 1, include_encodings=_ENCODINGS)
    if not (encoding := found["encoding"]):
        raise InputError(f"{path}: is not text")
    if not encoding.lower().startswith(("ascii", "utf")):
        note(f"is not UTF-8, and was read as {encoding}.", path)
    return _limited(content.decode(encoding, errors="replace"), str(path))


def _limited(text: str, source: str) -> str:
    """`text` with plain line ends and no debris, unless it has too many lines."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MOST_LINES:
        raise InputError(f"{source}: may have {MOST_LINES:,} lines at most; split it")
    return _DEBRIS.sub("", text)


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """The rows of a workbook's visible sheets. A formula is its last value."""
    from openpyxl import load_workbook

    sheets: dict[str, list[list[str]]] = {}
    lines = cells = characters = 0
    # openpyxl warns of every style and extension that it skips.
    with _office_file(path, "Excel") as file, catch_warnings(action="ignore"):
        for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # the declared ones are often wrong
            rows = sheets[sheet.title] = []
            for values in sheet.iter_rows(values_only=True):
                rows.append(row := [_cell_text(value) for value in values])
                lines, cells = lines + 1, cells + len(row)
                characters += sum(map(len, row))  # one stored string can fill every cell
                if lines > MOST_LINES or cells > MOST_CELLS or characters > MOST_MEGABYTES * 1e6:
                    raise InputError(
                        f"{path}: may have {MOST_LINES:,} rows, {MOST_CELLS:,} cells and "
                        f"{MOST_MEGABYTES} MB of text at most; split it"
                    )
    return sheets


def _cell_text(value: object) -> str:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)


def _paragraphs(path: Path) -> list[str]:
    from docx import Document
    from docx.oxml.ns import qn

    with _office_file(path, "Word") as file:
        lines, blocks = [], list(Document(file).element.body)[::-1]
        while blocks:
            block = blocks.pop()
            if block.tag not in (qn("w:p"), qn("w:tr")):
                blocks += list(block)[::-1]  # a table, or another wrapper of paragraphs
                continue
            # Runs, as a paragraph's own text lacks tracked insertions.
            parts = [block] if block.tag == qn("w:p") else block.iterchildren(qn("w:tc"))
            texts = [
                " ".join("".join(r.text for r in p.iter(qn("w:r"))) for p in part.iter(qn("w:p")))
                for part in parts
            ]
            lines.append("\t".join(" ".join(t.split()) if texts[1:] else t for t in texts))
        return lines


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    with reading(path), path.open("rb") as file:
        if path.stat().st_size > MOST_MEGABYTES * 1e6:
            raise InputError(f"{path}: may have {MOST_MEGABYTES} MB at most; split it")
        yield file


@contextmanager
def _office_file(path: Path, program: str) -> Iterator[BinaryIO]:
    with _opened(path) as file:
        try:
            unpacked = sum(entry.file_size for entry in ZipFile(file).infolist())
            if unpacked > min(
                MOST_MEGABYTES * 1e6, max(10e6, MOST_COMPRESSION * path.stat().st_size)
            ):
                raise InputError(
                    f"{path}: unpacks to {unpacked / 1e6:,.0f} MB; it may have {MOST_MEGABYTES} MB "
                    f"and {MOST_COMPRESSION} times its own size at most"
                )
            yield file
        except InputError:
            raise
        except Exception as error:  # the libraries pass on whatever zip and XML parsers raise
            raise InputError(
                f"{path}: is damaged, locked with a password, or not a file of {program}"
            ) from error
