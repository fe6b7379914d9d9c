"""Random dialogues, written in each layout, read back as they were."""

import csv
import html
import io
import json
import random
import textwrap

import pytest

NAMES = [
    *("Ana", "Ben Cole", "Speaker 1", "SPEAKER_02", "Dr. Li", "Zoë O'Neil", "Jan van der Berg"),
    *("May", "Ana Ruiz (she/her)", "张伟", "Аня Петрова", "أحمد", "Mary-Jane", "Interviewer"),
]
SENTENCES = [
    *("I love this plan!", "This is awful, I hate it.", "Okay.", "Why would you do that?"),
    *("Here is the thing: we are late.", "Listen: no.", "See you at 10:30.", "We won 3:1!"),
    *("The rating went 3 --> 5.", '"No way," she said.', "Well - maybe; maybe not."),
    *("See https://example.org/a?b=1 now.", "If x < 3 & y >2, fine.", "Ça va très bien."),
    *("我很生气。", "Sorry (really).", "It was f***ing great :)", "2020 was hard."),
]


def clock(time, form="{m}:{s:02}"):
    return form.format(h=time // 3600, m=time // 60, mm=time // 60 % 60, s=time % 60)


def long(time):
    return clock(time, "{h:02}:{mm:02}:{s:02}")


def wrapped(words):
    lines = textwrap.wrap(words, 30, break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\n- ", " -\n")  # a dash that opens a line is a list's


def table(turns, delimiter):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([("Speaker", "Text", "Start", "End"), *turns])
    return buffer.getvalue()


def each(line, between="\n", top="", foot=""):
    def write(turns):
        lines = (line(n, *turn) for n, turn in enumerate(turns, start=1))
        return top + between.join(lines) + foot

    return write


UNTIMED = {
    "plain": each(lambda n, who, words, a, b: f"{who}: {words}"),
    "titled": each(
        lambda n, who, words, a, b: f"{who}: {words}", "\n\n", "Call 3\nDate: 3 May\n\n"
    ),
    "wrapped": each(lambda n, who, words, a, b: f"{who}: {wrapped(words)}"),
    "name above": each(lambda n, who, words, a, b: f"{who}:\n{words}", "\n\n"),
    "script": each(lambda n, who, words, a, b: f"{who}\n{words}", "\n\n"),
    "numbered": each(lambda n, who, words, a, b: f"{n}. {who}: {words}"),
    "markdown": each(lambda n, who, words, a, b: f"- **{who}:** {words}", top="# Our call\n\n"),
    "asides": each(lambda n, who, words, a, b: f"{who}{' (sighing)' * (n % 2)}: {words}"),
    "dashes": each(lambda n, who, words, a, b: f"{who} — {words}"),
    "tabs": each(lambda n, who, words, a, b: f"{who}\t{words}"),
    "meet": each(
        lambda n, who, words, a, b: f"{long(a)}\n\n" * (n % 3 == 2) + f"{who}: {words}",
        top="Sync (2024-03-04 10:00 GMT+1) - Transcript\nAttendees\nAna, Ben\nTranscript\n",
        foot="\n\nTranscription ended after 00:05:30\n\nThis editable transcript may err.",
    ),
    "whatsapp android": each(
        lambda n, who, words, a, b: f"12/03/2024, 10:{n:02} - {who}: {wrapped(words)}",
        top="12/03/2024, 10:00 - Messages and calls are end-to-end encrypted.\n",
    ),
    "whatsapp ios": each(
        lambda n, who, words, a, b: f"[3/12/24, 9:{n:02}:07\u202fPM] {who}: {words}"
    ),
    "slack": each(lambda n, who, words, a, b: f"{who}  [10:{n:02} AM]\n{words}"),
    "slack, time below": each(lambda n, who, words, a, b: f"{who}\n  10:{n:02} AM\n{words}"),
    "discord": each(lambda n, who, words, a, b: f"{who} — Today at 10:{n:02} AM\n{words}"),
    "telegram": each(lambda n, who, words, a, b: f"{who}, [12.03.2024 10:{n:02}]\n{words}", "\n\n"),
    "zoom chat": each(
        lambda n, who, words, a, b: f"10:{n:02}:03 From {who} to Everyone:\n\t{words}"
    ),
    "zoom captions": each(lambda n, who, words, a, b: f"[{who}] 14:{n:02}:03\n{words}", "\n\n"),
}
STARTS = {
    "otter": each(
        lambda n, who, words, a, b: f"{who}  {clock(a)}  \n{words}",
        "\n\n",
        "Sync\nMon, Mar 04, 2024 10:00AM • 30:12\nSPEAKERS\nAna, Ben\n\n",
        "\n\nTranscribed by https://otter.ai\n",
    ),
    "teams": each(
        lambda n, who, words, a, b: f"{who}   {clock(a)}\n{wrapped(words)}",
        top="Sync-Meeting Recording\nMarch 4, 2024, 10:00AM\n1h 1m 6s\nAna started transcription\n",
        foot="\nAna stopped transcription",
    ),
    "rev": each(
        lambda n, who, words, a, b: f"{who} ({clock(a, '{m:02}:{s:02}')}):\n{words}", "\n\n"
    ),
    "time first": each(lambda n, who, words, a, b: f"[{long(a)}] {who}: {words}"),
    "time after": each(lambda n, who, words, a, b: f"{who} [{long(a)}]: {words}"),
    "time after colon": each(lambda n, who, words, a, b: f"{who}: [{long(a)}] {words}"),
    "time above": each(lambda n, who, words, a, b: f"{long(a)}\n{who}: {words}", "\n\n"),
    "time and name above": each(lambda n, who, words, a, b: f"{long(a)} {who}\n{words}", "\n\n"),
    "columns": each(lambda n, who, words, a, b: f"{who}    {long(a)}    {words}"),
}
TIMED = {
    "srt": each(
        lambda n, who, words, a, b: (
            f"{n}\n{long(a)},000 --> {long(b)},000\n{who}: {wrapped(words)}"
        ),
        "\n\n",
    ),
    "vtt": each(
        lambda n, who, words, a, b: (
            f"f3/{n}-0\n{long(a)}.000 --> {long(b)}.000\n<v {who}>{html.escape(wrapped(words))}</v>"
        ),
        "\n\n",
        "WEBVTT\n\n",
    ),
    "sbv": each(lambda n, who, words, a, b: f"{long(a)}.0,{long(b)}.0\n{who}: {words}", "\n\n"),
    "old teams": each(lambda n, who, words, a, b: f"{long(a)}.0 --> {long(b)}.0\n{who}\n{words}"),
    "ass": each(
        lambda n, who, words, a, b: f"Dialogue: 0,{long(a)}.00,{long(b)}.00,A,{who},0,0,0,,{words}",
        top="[Script Info]\nScriptType: v4.00+\n\n[Events]\n",
    ),
    "console": each(lambda n, who, words, a, b: f"[{long(a)}.0 --> {long(b)}.0]  {who}: {words}"),
    "csv": lambda turns: table(turns, ","),
    "tsv": lambda turns: table(turns, "\t"),
    "json": lambda turns: json.dumps(
        {
            "segments": [
                dict(zip(("speaker", "text", "start", "end"), t, strict=True)) for t in turns
            ]
        }
    ),
}


def dialogue(seed):
    draw = random.Random(seed)
    cast, time, turns = draw.sample(NAMES, draw.randint(2, 4)), draw.randint(0, 50), []
    for who in cast[:2] + draw.choices(cast, k=draw.randint(0, 10)):
        words = " ".join(draw.choices(SENTENCES, k=draw.randint(1, 3)))
        turns.append((who, words, time, end := time + draw.randint(1, 20)))
        time = end + draw.randint(0, 3)
    return turns


@pytest.mark.parametrize("layout", [*UNTIMED, *STARTS, *TIMED])
def test_a_dialogue_is_read_back(turns_in, layout):
    for seed in range(40):
        turns = dialogue(seed)
        text = (UNTIMED | STARTS | TIMED)[layout](turns)
        if layout in UNTIMED:
            turns = [(who, words, None, None) for who, words, _, _ in turns]
        elif layout in STARTS:
            ends = [*(turn[2] for turn in turns[1:]), None]
            turns = [(*turn[:3], end) for turn, end in zip(turns, ends, strict=True)]
        read = turns_in(text.replace("\n", "\r\n") if seed % 2 and "\r" not in text else text)
        assert [(t.speaker, t.text, t.start, t.end) for t in read] == turns, text


def test_lines_with_no_names_stay_whole(turns_in):
    for seed in range(200):
        lines = [words for _, words, _, _ in dialogue(seed)]
        read = turns_in("\n".join(lines))
        assert [(turn.speaker, turn.text) for turn in read] == [(None, line) for line in lines]
