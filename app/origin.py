"""`data.json`: what a run was trained and tested on, and finding those utterances in other data."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from unifast.data.cache import FeatureCache, digest
from unifast.data.conversation import Corpus, Modality, Span, Split, Utterance
from unifast.data.errors import InputError
from unifast.data.joining import joined, named_corpora
from unifast.data.labels import Classes
from unifast.data.notes import collecting_notes, note
from unifast.data.settings import DataSettings, Section

TRAINED = -1  # in place of the number of the fold that tested an utterance

# Digests of an utterance, none of which depends on its id, its label or its place in the file.
# Each recording and each row of features has one. The words have `phrase` if they are short enough
# to recur by chance, as "Yeah!" does, and else `sentence`; `turn` adds who said them and when.
Content = dict[str, str]

_WORDS = {"phrase", "sentence", "turn"}
_LONGEST_PHRASE = 24  # characters
# Data draws on the run's when this share of it surely does, or this share of it may.
_SURE_SHARE, _POSSIBLE_SHARE, _FEWEST_POSSIBLE = 0.05, 1 / 3, 3


class Origin(Section):
    """For `evaluate`. Scoring does not need it."""

    paths: list[Path]
    feature_files: dict[str, Path]
    folds: list[dict[Split, list[str]]]  # utterance ids
    classes: Classes = Field(default_factory=dict)
    contents: dict[str, Content] = Field(default_factory=dict)  # by id
    inherited: list[Content] = Field(default_factory=list)  # what its source was trained on
    keys: dict[str, str] = Field(default_factory=dict)  # format 1 has these and no `contents`

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, content: Any) -> Any:
        if not (isinstance(content, dict) and "path" in content):
            return content
        return {"paths": [content["path"]]} | {k: v for k, v in content.items() if k != "path"}

    @property
    def tested_by(self) -> dict[str, int]:
        return {name: number for number, fold in enumerate(self.folds) for name in fold["test"]}

    def migrated(
        self, given: Corpus, modalities: Collection[Modality], settings: DataSettings
    ) -> Self:
        """Format 1 knows an utterance only under its id, so its contents come from the data."""
        if not self.keys:
            return self
        corpora = [given]
        with suppress(InputError), collecting_notes():
            corpora.append(joined(named_corpora(self.paths, settings, self.feature_files)))
        contents = {
            turn.id: content
            for corpus in corpora
            for turn, content in zip(
                corpus.utterances, contents_of(corpus, modalities), strict=True
            )
            if self.keys.get(turn.id) == _format_1_key(turn)
        }
        if len(contents) < len(self.keys):
            note(
                "The run's own data has moved or changed, so an utterance that it trained on is "
                "recognised only under the same id."
            )
        return self.model_copy(update={"contents": contents})


def contents_of(corpus: Corpus, modalities: Collection[Modality]) -> list[Content]:
    """Only the recordings of `modalities` are read."""
    raw = [name for name in modalities if name not in corpus.features]
    spans = [
        {name: span for name in raw if isinstance(span := turn.source(name), Span)}
        for turn in corpus.utterances
    ]
    files = FeatureCache().file_digests({span.path for own in spans for span in own.values()})
    corpora = [talk.corpus for talk in corpus.conversations for _ in talk.utterances]
    contents = []
    for row, turn in enumerate(corpus.utterances):
        parts: dict[str, object] = {
            name: (files[span.path], float(span.start), span.end, span.half)
            for name, span in spans[row].items()
            if span.path in files
        }
        for name, features in corpus.features.items():
            values = features.values[row]
            if features.present[row] and values.any():
                parts[f"{name} features"] = values.tobytes()
        if isinstance(text := turn.source("text"), str) and text:
            speaker = turn.speaker and turn.speaker.removeprefix(f"{corpora[row]}/")
            media = turn.audio or turn.video
            parts["sentence" if len(text) > _LONGEST_PHRASE else "phrase"] = text.casefold()
            parts["turn"] = text.casefold(), speaker, turn.start, media and media.path.stem
        contents.append({kind: digest(part)[:14] for kind, part in parts.items()})
    return contents


def recognised(
    corpus: Corpus, contents: Sequence[Content], origin: Origin, *, is_own: bool = False
) -> list[int | None]:
    """For each row: the fold that tested it, `TRAINED`, or None if it is new to the run.

    A phrase, or a row with no content, counts only in data that `is_own` or plainly draws on it.
    """
    index = _Index(origin)
    found = [index.find(content) for content in contents]
    distinct = {str(content): match for content, match in zip(contents, found, strict=True)}
    sure = sum(is_sure for _, is_sure in distinct.values())
    possible = sum(bool(uses) for uses, _ in distinct.values())
    is_related = (
        is_own
        or sure > _SURE_SHARE * len(distinct)
        or possible >= max(_FEWEST_POSSIBLE, _POSSIBLE_SHARE * len(distinct))
    )

    spoken = [(talk, turn) for talk in corpus.conversations for turn in talk.utterances]
    same_id = [
        index.by_id.get((turn.id.removeprefix(f"{talk.corpus}/"), str(content)))
        for (talk, turn), content in zip(spoken, contents, strict=True)
    ]
    # Row numbers stand in for ids, and once the rows have moved they agree only by chance.
    has_same_ids = sum(map(bool, same_id)) > sum(bool(uses) for uses, _ in found) / 2

    possibilities = []
    for row, (_, turn) in enumerate(spoken):
        uses, is_sure = found[row]
        if has_same_ids and is_own and origin.contents.get(turn.id) == contents[row]:
            uses = {index.tested_by.get(turn.id, TRAINED)}
        elif not (is_sure or is_related):
            uses = set()
        elif has_same_ids:
            uses = same_id[row] or uses
        possibilities.append(uses)
    return _settled(corpus, possibilities)


def _settled(corpus: Corpus, possibilities: Sequence[set[int]]) -> list[int | None]:
    """Words that were both trained and tested on go with the rest of their conversation.

    Failing that, they go with the rest of the data, and in doubt they count as trained on.
    """

    def certain(rows: Iterable[set[int]]) -> set[int]:
        return {use for uses in rows if len(uses) == 1 for use in uses}

    in_data, rows, settled = certain(possibilities), iter(possibilities), []
    for talk in corpus.conversations:
        own = list(islice(rows, len(talk.utterances)))
        near = certain(own) or in_data
        choose = max if talk.split == "test" else min
        settled += [choose(uses & near or uses, default=None) for uses in own]
    return settled


class _Index:
    """What a run did with the utterances that have each digest."""

    def __init__(self, origin: Origin) -> None:
        self.tested_by = origin.tested_by
        self.by_id: dict[tuple[str, str], set[int]] = {}
        # The innermost key is the kinds of recording and features that those utterances have.
        self._uses: dict[tuple[str, str], dict[frozenset[str], set[int]]] = defaultdict(dict)
        for name, content in origin.contents.items():
            use = self.tested_by.get(name, TRAINED)
            owner, _, rest = name.partition("/")
            own_id = rest if owner in origin.classes else name
            self.by_id.setdefault((own_id, str(content)), set()).add(use)
            self._add(content, use)
        for content in origin.inherited:
            self._add(content, TRAINED)

    def _add(self, content: Content, use: int) -> None:
        for item in content.items():
            self._uses[item].setdefault(frozenset(content.keys() - _WORDS), set()).add(use)

    def find(self, content: Content) -> tuple[set[int], bool]:
        """The uses of the utterances that this one may be, and whether chance is ruled out."""
        signals = content.keys() - _WORDS
        if uses := self._matching(content, signals):
            return uses, True
        # The same words with another recording are another take of a script.
        uses = self._matching(content, ["turn"]) or self._matching(content, _WORDS, unless=signals)
        return uses, bool(uses) and "sentence" in content

    def _matching(
        self, content: Mapping[str, str], kinds: Iterable[str], unless: Collection[str] = ()
    ) -> set[int]:
        return {
            use
            for kind in kinds
            for signals, uses in self._uses.get((kind, content.get(kind, "")), {}).items()
            if signals.isdisjoint(unless)
            for use in uses
        }


def _format_1_key(turn: Utterance) -> str:
    media = turn.audio or turn.video
    return digest(turn.id, turn.text or (media and media.path.stem))[:16]
