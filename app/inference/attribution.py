"""Giving an utterance to its speaker, and cutting it where the speaker changes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from unifast.data.conversation import Utterance
from unifast.data.transcripts.rttm import SpeakerTurns
from unifast.models.speakers.viterbi import best_path
from unifast.models.speech.transcription import ends_sentence
from unifast.models.speech.words import Word

Seconds = NDArray[np.float64]

# The seconds of speech that a cut must give to the right speaker, by where it falls. Neither the
# words' times nor the turns' are exact, so a sentence's end draws a nearby cut to itself.
_AT_SENTENCE_END, _AT_PAUSE, _IN_PHRASE = 0.15, 0.3, 0.7
_PAUSE = 0.25  # seconds between words
_ESTIMATE_ERROR, _ESTIMATE_ERROR_A_SECOND = 0.3, 0.05  # more, where the words' times are estimated
_WORD = re.compile(r"\s*[^\s。？！，、]+[。？！，、]*|\s*[。？！，、]+")  # noqa: RUF001


def by_speaker(
    turn: Utterance, speakers: SpeakerTurns, words: Sequence[Word] = ()
) -> list[Utterance]:
    """`turn`, which has times, as one utterance for each run of one speaker.

    Someone who only speaks over another does not cut in. With no `words`, the text is taken to be
    spread evenly over the speech.
    """
    assert turn.start is not None
    assert turn.end is not None
    heard = _within(speakers, turn.start, turn.end)
    if len(heard.names) < 2:
        return [replace(turn, speaker=next(iter(heard.names), None))]

    changes = np.unique([turn.start, *heard.start, *heard.end, turn.end])
    if words:
        texts, costs = [word.text for word in words], _cut_costs(words)
        gaps = [(before.end + after.start) / 2 for before, after in pairwise(words)]
    elif texts := _WORD.findall(turn.text or ""):
        error = _ESTIMATE_ERROR + _ESTIMATE_ERROR_A_SECOND * (turn.end - turn.start)
        costs = _cut_costs([Word(text, 0, 0) for text in texts]) + error
        gaps = _spread(texts, changes, heard).tolist()
    else:
        gaps, costs = changes[1:-1].tolist(), np.full(len(changes) - 2, _AT_PAUSE)
    edges = np.maximum.accumulate([turn.start, *gaps, turn.end]).clip(max=turn.end)
    path = best_path(_speaking_time(heard, edges), costs)

    firsts = [0, *(np.flatnonzero(np.diff(path)) + 1).tolist(), len(path)]
    starts, ends = [turn.start], []
    for first, following in pairwise(firsts[1:]):
        end, start = _handover(heard, path[first - 1], path[first], edges[first])
        if not starts[-1] < end <= start < edges[following]:
            end = start = edges[first]
        ends.append(round(float(end), 3))
        starts.append(round(float(start), 3))
    return [
        replace(
            turn,
            speaker=heard.names[path[first]],
            start=start,
            end=end,
            text="".join(texts[first:following]).strip() or None,
        )
        for (first, following), start, end in zip(
            pairwise(firsts), starts, [*ends, turn.end], strict=True
        )
    ]


def _within(speakers: SpeakerTurns, start: float, end: float) -> SpeakerTurns:
    starts, ends = speakers.start.clip(start, end), speakers.end.clip(start, end)
    kept = starts < ends
    present, speaker = np.unique(speakers.speaker[kept], return_inverse=True)
    names = tuple(speakers.names[index] for index in present)
    return SpeakerTurns(names, speaker, starts[kept], ends[kept])


def _speaking_time(speakers: SpeakerTurns, edges: Seconds) -> Seconds:
    """Each speaker's, between each two edges: `(steps, speakers)`."""
    so_far = np.zeros((len(edges), len(speakers.names)))
    for speaker, start, end in zip(speakers.speaker, speakers.start, speakers.end, strict=True):
        so_far[:, speaker] += edges.clip(start, end)
    return np.diff(so_far, axis=0)


def _spread(texts: Sequence[str], changes: Seconds, speakers: SpeakerTurns) -> Seconds:
    """The times between the words, if every letter takes as long and pauses hold none."""
    spoken = np.cumsum([0, *_speaking_time(speakers, changes).max(axis=1)])
    letters = np.cumsum([len(text) for text in texts])
    return np.asarray(np.interp(letters[:-1] / letters[-1], spoken / spoken[-1], changes))


def _cut_costs(words: Sequence[Word]) -> Seconds:
    def cost(before: Word, after: Word) -> float:
        if ends_sentence(before.text):
            return _AT_SENTENCE_END
        is_pause = after.start - before.end >= _PAUSE or before.text.endswith((*",;:，、",))  # noqa: RUF001
        return _AT_PAUSE if is_pause else _IN_PHRASE

    return np.array([cost(before, after) for before, after in pairwise(words)])


def _handover(speakers: SpeakerTurns, one: int, other: int, near: float) -> tuple[float, float]:
    """When `one` stops and `other` starts. Where they overlap, both are the middle of that."""
    starts, ends = speakers.start[speakers.speaker == other], speakers.end[speakers.speaker == one]
    start = starts[np.abs(starts - near).argmin()]
    end = ends[np.abs(ends - start).argmin()]
    return (end, start) if end <= start else ((end + start) / 2,) * 2
