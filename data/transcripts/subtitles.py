"""Subtitles and captions, with the speakers that their tags or words name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import unescape
from itertools import accumulate, groupby, pairwise
from pathlib import Path

from unifast.data.notes import note
from unifast.data.transcripts.captions import TAG, Caption, read_captions
from unifast.data.transcripts.cue import Cue, in_spoken_order, is_sound, note_lines, one_line
from unifast.data.transcripts.headers import read_line
from unifast.data.transcripts.speakers import ends_sentence, is_name, with_speakers
from unifast.data.transcripts.stamps import Stamp

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_SOUND = re.compile(r"\[[^\[\]]*\]|\([A-Z][A-Z ,]{4,}\)")
_NEW_SPEAKER = re.compile(r"(?:[-–—](?![-\d])|>>+)\s*")
_SECOND_DASH = re.compile(r"(?<=[.!?…\])]) (?=[-–—] ?[^\W\d])| (?=>>)")


@dataclass
class _Part:
    """One line of a caption, or the piece of it that one voice says."""

    caption: Caption
    text: str
    speaker: str | None
    is_new_speaker: bool


def parse_subtitles(text: str, source: str) -> list[Cue]:
    parts = [part for caption in read_captions(text, source) for part in _parts(caption)]
    if not any(part.speaker for part in parts):
        _name_speakers(parts, source)

    cues: list[Cue] = []
    sounds = []
    for _, same in groupby(parts, key=lambda part: id(part.caption)):
        turns = _joined(list(same))
        spoken = []
        for turn in turns:
            words = one_line(_SOUND.sub(" ", turn.text))
            if words and not is_sound(words):
                spoken.append(replace(turn, text=words))
            elif turn.text:
                sounds.append((turn.caption.number, turn.text))
        cues += _shared_out(spoken, source)
    note_lines("left out as no words", sounds, source)
    return in_spoken_order(cues)


def _parts(caption: Caption) -> Iterator[_Part]:
    voices = _VOICE.split("\n".join(caption.lines))
    for voice, said in zip([None, *voices[1::2]], voices[::2], strict=True):
        for line in unescape(TAG.sub("", said)).split("\n"):
            line = one_line(line)
            is_dashed = not voice and _NEW_SPEAKER.match(line)
            for piece in _SECOND_DASH.split(line) if is_dashed else [line]:
                dash = _NEW_SPEAKER.match(piece) if is_dashed else None
                if text := piece[dash.end() :] if dash else piece:
                    speaker = one_line(unescape(voice)) if voice else None
                    yield _Part(caption, text, speaker, bool(dash))


def _name_speakers(parts: Sequence[_Part], source: str) -> None:
    """From headers in the words. A speaker goes on until a dash or another name."""
    openers = [
        index
        for index, part in enumerate(parts)
        if not index or part.caption is not parts[index - 1].caption
    ]
    tops = [parts[index] for index in openers]
    if len(tops) > 1 and all(_is_above_words(parts, index) for index in openers):
        for part in tops:
            part.text += ":"
    timed = {*openers}
    lines = [
        replace(
            read_line(index, part.text, with_lead=False),
            lead=Stamp(part.caption.start) if index in timed or part.is_new_speaker else None,
        )
        for index, part in enumerate(parts)
    ]
    lines = with_speakers(lines, source, numbers=[part.caption.number for part in parts])
    # Films name a speaker only now and then, and a name then holds for one sentence.
    names_every_change = 4 * sum(bool(line.name) for line in lines) >= len(openers)
    carried, last = [], None
    for part, line in zip(parts, lines, strict=True):
        if line.name:
            part.text, part.speaker, part.is_new_speaker = line.words, line.name, True
        elif last and last.speaker and not part.is_new_speaker:
            if part.caption is last.caption:
                part.speaker = last.speaker
            elif names_every_change or not ends_sentence(last.text):
                part.speaker = last.speaker
                carried.append((part.caption.number, part.text))
        last = part
    note_lines("given to the speaker named before", carried, source)


def _is_above_words(parts: Sequence[_Part], index: int) -> bool:
    name, below = parts[index], parts[index + 1 : index + 2]
    return (
        bool(below and below[0].caption is name.caption)
        and len(name.text.split()) <= 4
        and is_name(name.text)
        and not (ends_sentence(name.text) or ":" in name.text or is_sound(name.text))
    )


def _joined(parts: Sequence[_Part]) -> list[_Part]:
    """One caption's lines as a part for each speaker."""
    turns: list[list[_Part]] = []
    for part in parts:
        is_same = turns and part.speaker == turns[-1][0].speaker
        if not is_same or (part.is_new_speaker and not part.speaker):
            turns.append([])
        turns[-1].append(part)
    return [replace(turn[0], text=" ".join(part.text for part in turn).strip()) for turn in turns]


def _shared_out(turns: Sequence[_Part], source: str) -> Iterator[Cue]:
    """The speakers of one caption share its time by the length of their words."""
    letters = [0, *accumulate(len(turn.text) for turn in turns)]
    for turn, edges in zip(turns, pairwise(letters), strict=True):
        caption = turn.caption
        length = caption.end - caption.start
        start, end = (round(caption.start + length * n / letters[-1], 3) for n in edges)
        yield Cue(f"{source}, line {caption.number}", turn.text, turn.speaker, start, end)
    if turns[1:]:
        note("where a cue has several speakers, the time of each is an estimate.", Path(source))
