"""The one kind of failure that is the user's to fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

MOST_CHARACTERS = 100_000  # in one utterance


class InputError(ValueError):
    """A mistake in a file or setting. Its message names the place and the cause."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the ways in which a file fails to open or decode into an `InputError`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save it as UTF-8") from error


def read_text(path: Path) -> str:
    with reading(path):
        return path.read_text(encoding="utf-8-sig")


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few of `names`, for a message."""
    first = [str(name) for name in islice(names, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def refuse_long_text(text: str | None, place: str) -> None:
    """A tokenizer needs hundreds of bytes a character, before it cuts the text short."""
    if text and len(text) > MOST_CHARACTERS:
        raise InputError(
            f"{place or 'text'}: an utterance may have {MOST_CHARACTERS:,} characters at most; "
            "split it into turns"
        )
