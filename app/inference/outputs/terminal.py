"""Scores as tables. They are laid out here, as rich's own takes a second for each thousand rows."""

import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from textwrap import shorten, wrap

from rich.cells import cell_len

from unifast.app.inference.outputs.wording import MODALITY_NAMES, clock
from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.app.inference.summary import Moment, Shares, Summary, shown_emotion

_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")
_WIDEST = 40  # a longer cell pushes on the rest of its own row, and widens no other
_LEAST_ROOM = 20  # to wrap text in
_GAP = "  "
_SCREENFUL = 25  # turns; past it, the moments are no longer seen at a glance
_MOST_NOTES, _LONGEST_NOTE = 20, 400

Row = Mapping[str, str | None]


def print_table(scores: Scores) -> None:
    """The turns, and then their summary, which is what stays on the screen."""
    talks = scores.conversations
    if len(talks) == 1:
        tables = [_turns(scores.utterances, scores), *_overview(scores.summary[0])]
    else:
        clips = [turns[0] for turns in talks.values() if len(turns) == 1]
        tables = [
            *(
                f"{_shown(name)}\n{_turns(rows, scores)}"
                for name, rows in talks.items()
                if rows[1:]
            ),
            _turns(clips, scores, with_ids=True),
            _table([_index_row(summary) for summary in scores.summary if summary.turns > 1]),
        ]
    if scores.utterances:
        print("\n\n".join(filter(None, tables)), flush=True)


def print_notes(scores: Scores) -> None:
    """On standard error. Failures are left out, as each was reported when it happened."""
    notes = scores.notes[len(scores.failures) :]
    lines = [f"note: {shorten(text, _LONGEST_NOTE, placeholder=' ...')}" for text in notes]
    if len(lines) > _MOST_NOTES:
        lines[_MOST_NOTES:] = [f"{len(lines) - _MOST_NOTES:,} more notes are in .json and .html."]
    count = sum(turn.emotion is not None for turn in scores.utterances)
    lines.append(f"Scored {count:,} utterance{'s' * (count != 1)} on {scores.device}.")
    print("\n".join(map(_shown, lines)), file=sys.stderr)


def _turns(turns: Sequence[ScoredUtterance], scores: Scores, *, with_ids: bool = False) -> str:
    with_ids = with_ids or any(turn.start is None for turn in turns)
    return _table(
        [
            {
                "id": turn.id if with_ids else None,
                "time": clock(turn.start),
                "speaker": turn.speaker,
                "emotion": shown_emotion(turn, scores.unsure_below) or "-",
                "p": f"{turn.confidence:.2f}" if turn.confidence else None,
                "from": "+".join(MODALITY_NAMES[name] for name in turn.modalities),
                "text": turn.text,
            }
            for turn in turns
        ]
    )


def _overview(summary: Summary) -> Iterator[str]:
    if summary.turns > 1 and summary.emotions:
        is_named = any(speaker.name for speaker in summary.speakers)
        yield _table(
            [
                {
                    "speaker": speaker.name or ("unknown" if is_named else None),
                    "turns": f"{speaker.turns:,}",
                    "talking": clock(speaker.seconds),
                    "emotions": _shares(speaker.emotions),
                }
                for speaker in summary.speakers
            ]
        )
    if summary.turns <= _SCREENFUL or not summary.emotions:
        return
    is_timed = summary.start is not None
    yield _table(
        [
            {
                "from": clock(part.start) if is_timed else f"turn {round(part.start) + 1}",
                "mood": _shares(part.emotions, most=3),
            }
            for part in summary.mood
            if part.emotions
        ]
    )
    if summary.strongest:
        yield _table([_moment_row(one, "strongest", one.emotion) for one in summary.strongest])
    if summary.shifts:
        changes = ((one, f"{one.previous} to {one.emotion}") for one in summary.shifts)
        yield _table([_moment_row(one, "sharpest turns", change) for one, change in changes])


def _moment_row(moment: Moment, kind: str, emotion: str) -> Row:
    return {
        kind: emotion,
        "p": f"{moment.confidence:.2f}",
        "at": clock(moment.start) or moment.id,
        "speaker": moment.speaker,
        "text": moment.text,
    }


def _index_row(summary: Summary) -> Row:
    speakers = sum(speaker.name is not None for speaker in summary.speakers)
    return {
        "conversation": summary.conversation,
        "turns": f"{summary.turns:,}",
        "length": clock(summary.end),
        "speakers": str(speakers or ""),
        "emotions": _shares(summary.emotions, most=4),
    }


def _shares(shares: Shares, most: int | None = None) -> str:
    largest = islice(shares.items(), most)
    return ", ".join(
        f"{name} {f'{share:.0%}' if share > 0.005 else '<1%'}" for name, share in largest
    )


def _table(rows: Sequence[Row]) -> str:
    """Columns that are empty throughout are left out. Text is wrapped only on a terminal."""
    if not rows:
        return ""
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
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
    return "\n".join(lines)


def _shown(content: object) -> str:
    """Text from a file, without what would steer the terminal or what it cannot show."""
    encoding = sys.stdout.encoding or "utf-8"
    return str(content).translate(_CONTROLS).encode(encoding, "replace").decode(encoding)
