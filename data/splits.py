"""Which conversations train, validate and test. What the labels say never takes part."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unifast.data.arrays import Ints, Mask
from unifast.data.conversation import SPLITS, Conversation, Corpus, Split
from unifast.data.errors import InputError
from unifast.data.settings import DataSettings

Fold = dict[Split, Ints]  # rows of the corpus, in order; a conversation is never divided


def joint_folds(corpora: Sequence[Corpus], settings: DataSettings) -> list[Fold]:
    """Folds over the corpora one after another, each of which keeps or draws its own splits."""
    if len(corpora) == 1:
        return make_folds(corpora[0], settings)
    whole = [_only_split(corpus) for corpus in corpora]
    if settings.folds and "test" in whole:
        tested = corpora[whole.index("test")]
        raise InputError(f"{tested.path}: is all test, so data.folds cannot divide it")
    is_validated = any(split in (None, "validation") for split in whole)

    each = []
    for corpus, split in zip(corpora, whole, strict=True):
        if split is None:
            each.append(make_folds(corpus, settings))
            continue
        fold = undivided(corpus, split)
        if split == "train" and not is_validated and _can_be_held_out(corpus):
            talks = tuple(replace(talk, split=split) for talk in corpus.conversations)
            once = settings.model_copy(update={"folds": None})
            (fold,) = make_folds(replace(corpus, conversations=talks), once)
        each.append([fold] * (settings.folds or 1))
    folds = [end_to_end(corpora, parts) for parts in zip(*each, strict=True)]
    if not len(folds[0]["train"]):
        raise InputError(f"{corpora[0].path}: no conversation is in the train split")
    return folds


def even_parts(conversation: Ints, speaker: Ints, count: int) -> list[Ints]:
    """Positions in up to `count` parts for cross-validation, however few the rows.

    Speakers stay whole if each row stands alone, and otherwise conversations. With too few of
    those, the parts are stretches of rows.
    """
    stands_alone = len(np.unique(conversation)) == len(conversation)
    for groups in ([speaker] if stands_alone else []) + [conversation]:
        _, number, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        if len(sizes) >= count and sizes.max() <= len(groups) / 2:
            return [np.flatnonzero(number % count == part) for part in range(count)]
    return [part for part in np.array_split(np.arange(len(speaker)), count) if len(part)]


def undivided(corpus: Corpus, split: Split) -> Fold:
    return {name: np.arange(len(corpus.utterances) * (name == split)) for name in SPLITS}


def end_to_end(corpora: Sequence[Corpus], folds: Sequence[Fold]) -> Fold:
    """One fold of each corpus, as a fold of them joined."""
    starts = np.cumsum([0, *(len(corpus.utterances) for corpus in corpora[:-1])])
    placed = list(zip(starts, folds, strict=True))
    return {name: np.concatenate([start + fold[name] for start, fold in placed]) for name in SPLITS}


def make_folds(corpus: Corpus, settings: DataSettings) -> list[Fold]:
    """Cross-validation if asked for, else the corpus's own split, else a seeded one."""
    random = np.random.default_rng(settings.split_seed)
    lengths = [len(conversation.utterances) for conversation in corpus.conversations]
    by_conversation = np.repeat(np.arange(len(lengths)), lengths)
    by_speakers = np.repeat(_speaker_groups(corpus.conversations), lengths)
    everything = np.ones(len(by_conversation), dtype=bool)

    def hold_out(rows: Mask, groups: Ints, share: float) -> Mask:
        names = random.permutation(np.unique(groups[rows]))
        if len(names) < 2:
            raise InputError(
                f"{corpus.path}: too few conversations to hold some out for validation and test"
            )
        count = np.clip(round(share * len(names)), 1, len(names) - 1)
        return rows & np.isin(groups, names[:count])

    def fold(test: Mask, groups: Ints, validation: Mask | None = None) -> Fold:
        if validation is None or not validation.any():
            validation = hold_out(~test, groups, settings.validation_share)
        masks = (~(test | validation), validation, test)
        return dict(zip(SPLITS, map(np.flatnonzero, masks), strict=True))

    if settings.folds:
        count = by_speakers.max() + 1
        parts = np.array_split(random.permutation(count), settings.folds)
        if count < settings.folds or count - len(parts[0]) < 2:
            raise InputError(
                f"{corpus.path}: data.folds={settings.folds} needs more groups of conversations "
                f"with no speaker in common, and there are only {count}"
            )
        return [fold(np.isin(by_speakers, part), by_speakers) for part in sorted(parts, key=min)]

    if corpus.conversations[0].split:
        named = np.repeat([str(talk.split) for talk in corpus.conversations], lengths)
        train, validation, test = (named == split for split in SPLITS)
        if not train.any():
            raise InputError(f"{corpus.path}: no conversation is in the train split")
        return [fold(test, by_conversation, validation)]

    sizes = np.bincount(by_speakers)
    speakers_divide = len(sizes) >= 3 and sizes.max() <= sizes.sum() / 2
    groups = by_speakers if speakers_divide else by_conversation
    return [fold(hold_out(everything, groups, settings.test_share), groups)]


def _only_split(corpus: Corpus) -> Split | None:
    """Where all of a corpus goes, if it is not to be divided."""
    first, *others = {talk.split for talk in corpus.conversations}
    if others or first:
        return None if others else first
    return None if _can_be_held_out(corpus) else "train"


def _can_be_held_out(corpus: Corpus) -> bool:
    return len(corpus.conversations) >= len(SPLITS) and any(t.label for t in corpus.utterances)


def _speaker_groups(conversations: Sequence[Conversation]) -> Ints:
    """Number the conversations so that any two with a speaker in common share a number."""
    # Here, as evaluating an export needs no scipy.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first_heard: dict[str, int] = {}
    links = [
        (index, first_heard.setdefault(turn.speaker, index) if turn.speaker else index)
        for index, conversation in enumerate(conversations)
        for turn in conversation.utterances
    ]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(conversations),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)
