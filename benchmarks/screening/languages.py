"""How often English words are withheld, and other languages' are not.

python benchmarks/screening/languages.py MELD/test_sent_emo.csv BRIGHTER/track_a/test
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

from unifast.data.conversation import Conversation, Corpus, Utterance
from unifast.data.languages import identify_languages


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def withheld(dialogues: list[list[str]]) -> tuple[int, int]:
    """The turns that an English model would not score, and all. Each dialogue is its own file."""
    languages = []
    for lines in dialogues:
        turns = tuple(Utterance(str(number), text=line) for number, line in enumerate(lines))
        languages += identify_languages(Corpus("", Path(), (Conversation("", turns),)))
    return sum(language not in {"en", None} for language in languages), len(languages)


def main(meld: Path, brighter: Path) -> None:
    dialogues = defaultdict(list)
    for row in rows(meld):
        dialogues[row["Dialogue_ID"]].append(row["Utterance"])
    print("MELD, in dialogues: {} of {}".format(*withheld(list(dialogues.values()))))
    alone = [[line] for lines in dialogues.values() for line in lines]
    print("MELD, each turn alone: {} of {}".format(*withheld(alone)))
    for file in sorted(brighter.glob("*.csv")):
        lines = [row["text"] for row in rows(file)][:500]
        shares = []
        for size in (5, 1):
            count, total = withheld([lines[at : at + size] for at in range(0, len(lines), size)])
            shares.append(count / total)
        print(f"{file.stem}: {shares[0]:.1%} in fives, {shares[1]:.1%} alone")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
