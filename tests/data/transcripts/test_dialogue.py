"""Lines that could be read in two ways."""

import pytest

from unifast.data.notes import collecting_notes


@pytest.fixture
def read(turns_in):
    """A turn a line, with a bar after its speaker."""
    return lambda text: "\n".join(
        f"{turn.speaker}|{turn.text}" if turn.speaker else turn.text for turn in turns_in(text)
    )


@pytest.mark.parametrize(
    "text",
    [
        "rating went 3 --> 5",
        "10:30 suits me",
        "At 10:30.\nSee https://a.test",
        "Hi.\nListen: no.\nBye.",
        "Sorry: I can't.\nI am so sad.",
        "Well - I love it.\nNo - it is awful.",
        'She said "no": that hurt.\nTom said: I hate you.',
        "I am so angry.\nMeet me at 10:30\nYou never come.\nTomorrow 11:00\nFine.",
        "Hello\nHow are you?\nFine\nThanks for asking.",
        "Tom left the meeting",
        "{sigh} fine",
        "ok, text, me",
    ],
)
def test_words_that_look_like_headers_stay_words(read, text):
    assert read(text) == text


@pytest.mark.parametrize(
    ("text", "turns"),
    [
        ("Ann: Hi.\n\nBo:Well,\nno.", "Ann|Hi.\nBo|Well, no."),
        ("Ann: hello\nmy friend\nhow are you", "Ann|hello my friend how are you"),
        ("张伟：你好\nАня (смеётся): Привет", "张伟|你好\nАня|Привет"),  # noqa: RUF001
        ("ana: hi\nsupport agent: no\nand more", "ana|hi\nsupport agent|no and more"),
        ("ANN (V.O.): Hi.\nAnn [angrily]: No.\n*Ann*: Oh.", "ANN|Hi.\nANN|No.\nANN|Oh."),
        ("Ann (Sales): Hi.\nAnn (Legal): No.", "Ann (Sales)|Hi.\nAnn (Legal)|No."),
        (
            'Rob "Bob" Li: Hi.\nA Phone: No.\nA Phone: Oh.',
            'Rob "Bob" Li|Hi.\nA Phone|No.\nA Phone|Oh.',
        ),
        ("Ann: Hi.\nBo - No!\nAnn, sadly: Oh.", "Ann|Hi.\nBo|No!\nAnn|Oh."),
        ("Ann: Hi.\nBo: No.\n---\nMade with Acme", "Ann|Hi.\nBo|No."),
        ("Held on 3 May 2024.\nAnn: Hi.\nBo: No.", "Ann|Hi.\nBo|No."),
        ("**Ann**\nHi.\n**Bo**\nNo.", "Ann|Hi.\nBo|No."),
        ("Q. Alone?\nA. Yes.", "Q|Alone?\nA|Yes."),
        (
            "Ann\n0 minutes 3 seconds0:03\nAnn 0 minutes 3 seconds\nHi.\nAnn\n0:07\nOh.",
            "Ann|Hi.\nAnn|Oh.",
        ),
        ("[Ann] Hi.\n[Bo] No.", "Ann|Hi.\nBo|No."),
        ("[10:02] <ann> Hi.\n[10:03] <bo> No.", "ann|Hi.\nbo|No."),
        ("Ann,Hi there.\nBo,No.", "Ann|Hi there.\nBo|No."),
        (
            "Ann\nHi.\nBo\nOkay\nCy\nWhat?\nAnn\nOh.\nBo\nNo.",
            "Ann|Hi.\nBo|Okay\nCy|What?\nAnn|Oh.\nBo|No.",
        ),
        ("Ann: 00:01\nHi.\nBo: 00:05\nNo.", "Ann|Hi.\nBo|No."),
        (
            "Ann: When?\nBo: 10:30\nAnn:\n10:45\nBo: 10/10",
            "Ann|When?\nBo|10:30\nAnn|10:45\nBo|10/10",
        ),
        ("Ann: Hi.\nBo:\nAnn - are you there?", "Ann|Hi.\nBo|Ann - are you there?"),
        ("Ann: It was in\n2020. Awful.\nBo: No.", "Ann|It was in 2020. Awful.\nBo|No."),
        ("Ann: Hi.\nNote: call me\n\nBo: No.", "Ann|Hi. Note: call me\nBo|No."),
        ("Date: 3 May\nHost: Ann Li\n\nAnn: Hi.\nBo: No.", "Ann|Hi.\nBo|No."),
        ("Episode 3: The plan\nAnn: Hi.\nBo: No.", "Ann|Hi.\nBo|No."),
        ("I hate this!\nAnn: Hi.\nBo: No.", "I hate this!\nAnn|Hi.\nBo|No."),
        ("Ann: Hi. [00:00:03] Oh.\n(Bo leaves)\nBo: [laughs]\nBo: :)", "Ann|Hi. Oh.\nBo|:)"),
        ("Ann  0:03\nTomorrow 11:00\nBo  0:07\nNo.", "Ann|Tomorrow 11:00\nBo|No."),
        ("Ann (00:01):\nHi.\n\n(00:09)\nMore.", "Ann|Hi.\nAnn|More."),
        ("0:01\nHello\n0:03\nhow are you\n0:05\nOkay", "Hello\nhow are you\nOkay"),
        ("[0.0s -> 2.0s] Here it is: no\n[2.0s -> 4.0s] awful", "Here it is: no\nawful"),
        (
            "1/3/24, 10:02 - Ann: Hi\nBo: said so\n1/3/24, 10:03 - Ann added Bo\n"
            "1/3/24, 10:04 - +44 7700 900123: <Media omitted>\n1/3/24, 10:05 - my best friend: ok",
            "Ann|Hi Bo: said so\nmy best friend|ok",
        ),
        ("10:16:34\t From Ann : Hi.\n10:16:40\t From jo li : No.", "Ann|Hi.\njo li|No."),
        ("| Speaker | Message |\n|---|---|\n| Ann | Hi. |", "Ann|Hi."),
        ('[{"from": "Ann", "text": ["Hi ", {"text": "Bo"}]}]', "Ann|Hi Bo"),
    ],
)
def test_the_rest_of_the_text_decides(read, text, turns):
    assert read(text) == turns


@pytest.mark.parametrize(
    "stamp",
    [
        *("[10:02, 12/03/2024]", "12.03.24, 10:02 a. m. -", "[2024/3/12 下午3:02:03]"),
        *("12/03/24 10.02 -", "2024-03-12 10:02:03 UTC", "2024-03-12T10:02:03Z", "00:00:01:12"),
    ],
)
def test_dates_and_times_as_other_places_write_them(read, stamp):
    assert read(f"{stamp} Ann: Hi.\n{stamp} Bo: No.") == "Ann|Hi.\nBo|No."


def test_a_doubtful_name_is_noted_with_its_line(read):
    with collecting_notes() as notes:
        turns = read("Ann: Hi.\nBo: We need\nmore people: now\nand soon.")
    assert turns == "Ann|Hi.\nBo|We need more people: now and soon."
    assert notes == ["talk.txt: read as words, not as a speaker's name: line 3 ('more people')."]


@pytest.mark.parametrize(
    ("text", "starts"),
    [
        ("[00:07] Ann: Hi.\n[00:05] Bo: No.", [5, 7]),
        ("Time\tText\n0:01\tHi.\n1:04\tNo.", [1, 64]),
        ("Time\tText\n14:00:01\tHi.\n14:01:04\tNo.", [None, None]),
        ("[00:05] Ann: Hi.\nBo: No.", [None, None]),
        ("[12:59] Ann: Hi.\n[1:02] Bo: No.", [None, None]),
        ("[1:05:00] Ann: Hi.\n[6:00:00] Bo: No.", [3900, 21600]),
    ],
)
def test_times_count_only_as_places_in_a_recording_and_for_every_turn(turns_in, text, starts):
    assert [turn.start for turn in turns_in(text)] == starts


def test_a_sender_with_no_name_is_words(read):
    assert read("10:02:19 From Ann : Hi.\n10:02:20 From  :No.").endswith("No.")


def test_colour_codes_and_a_fence_around_pasted_text_are_dropped(read):
    assert read("```\nAnn: Hi.\n\x1b[32mBo: No.\x1b[0m\n```") == "Ann|Hi.\nBo|No."
