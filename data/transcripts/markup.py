"""What editors and programs put in and around the lines of a transcript."""

import re
from collections.abc import Mapping

from unifast.data.transcripts.stamps import DATE

_INVISIBLE = dict.fromkeys([0x200B, 0x200E, 0x200F, *range(0x202A, 0x202F), 0xFEFF], "")
_SPACES = dict.fromkeys([0xA0, 0x2007, 0x2009, 0x202F], " ")
_PLAIN = str.maketrans(_INVISIBLE | _SPACES)
_BULLETS = re.compile(r"\A(?:(?:[-–—*•]|[>#]+)\s+)+")
_LIST_NUMBER = re.compile(r"\A(?:\d{1,7}[.)]|[a-z]\)|[\[(]\d{1,7}[\])])\s+")
_MARKDOWN = re.compile(
    r"""!\[[^\]\[]*+\](?:\([^()]*+\)|\[\w+\]) | \{\#[^{}]*+\}  # a picture or an anchor
    | \[([^\]\[]*+)\]\((?:http|mailto|\#)[^()]*+\)  # a link
    | (?<![\w*])\*{2,3}([^*]++)\*{2,3}(?!\*) | \b__([^_]++)__(?!_)  # bold
    | ^(?:\d+\ (?:hour|minute|second)s?,?\ ?)+(?=\d+:\d\d)  # a time spelt out for screen readers
    | \\([-.!\[\]()*_\#+])""",
    re.VERBOSE,
)
_ITALIC_NAME = re.compile(r"\A[*_]([^*_]++)[*_](?:(?=\s*:)|(?<=:[*_]))")
_RULE = r"[-=_*~#`\s]{3,}"
_NOTICE = re.compile(
    rf"""{_RULE} | Page\ \d+(?:\ of\ \d+)? | \d+\ repl(?:y|ies)
    | (?=.*(?:day|\d{{4}}))(?=.*\d)(?-x:{DATE})
    | \W*(?:Transcribed\ by|(?:Meeting|Transcription)\ ended\ after|This\ editable\ transcript)\b.*
    | (?:[^\s:a-z][^\s:]*\s+){{1,6}}(?:(?:started|stopped)\ transcription
      |(?:joined|left)\ the\ meeting|(?:hours?\ \d+\ )?minutes?\ \d+\ seconds?)
    | \W*(?i:end\ of\ (?:transcript|recording|interview))\W*""",
    re.VERBOSE,
)


def without_markup(lines: Mapping[int, str]) -> dict[int, str]:
    """Those that are not blank, with no Markdown, list numbers or invisible characters."""
    texts = {
        number: text
        for number, line in lines.items()
        if (text := _BULLETS.sub("", _without_markdown(line.translate(_PLAIN)).strip()))
    }
    # One number with a full stop may be the end of a wrapped sentence.
    is_list = sum(bool(_LIST_NUMBER.match(text)) for text in texts.values()) >= min(2, len(texts))
    return {
        number: _ITALIC_NAME.sub(r"\1", _LIST_NUMBER.sub("", text) if is_list else text)
        for number, text in texts.items()
    }


def is_heading(line: str) -> bool:
    return bool(re.match("#+ ", line))


def is_emphasised(line: str) -> bool:
    return is_heading(line) or bool(re.fullmatch(r"(\*\*|__)[^*_]+\1", line.strip()))


def is_rule(text: str) -> bool:
    return bool(re.fullmatch(_RULE, text))


def is_notice(text: str) -> bool:
    """A rule, a date, or a program's word on who joined or who transcribed."""
    return len(text) < 200 and bool(_NOTICE.fullmatch(text))


def _without_markdown(line: str) -> str:
    return _MARKDOWN.sub(lambda match: match[match.lastindex] if match.lastindex else "", line)
