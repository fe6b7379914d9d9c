"""Which classes a model has, and how each corpus's labels come to name them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from unifast.data.conversation import Corpus, Utterance
from unifast.data.errors import InputError, some
from unifast.data.notes import note
from unifast.data.splits import Fold
from unifast.data.turns import Turns

Classes = dict[str, tuple[str, ...]]  # each corpus's, by its name; empty if all have every class

_SYNONYMS = (
    ("happy", "joy", "happiness", "joyful"),
    ("sad", "sadness"),
    ("angry", "anger"),
    ("fearful", "fear"),
    ("disgusted", "disgust"),
    ("surprised", "surprise"),
    ("excited", "excitement"),
    ("frustrated", "frustration"),
)
_GAP_MARKS = {"na", "n/a", "#n/a", "<na>", "nan", "null"}  # as R, Excel, pandas and SQL write them
_FRACTION = re.compile(r"[-+\u2212]?\d*[.,]0*[1-9]\d*(e[-+]?\d+)?")


def relabelled(
    corpus: Corpus, label_map: Mapping[str, str | None], classes: Collection[str] = ()
) -> Corpus:
    """The corpus after `label_map`, with each label that has a synonym in `classes` spelt so."""
    renamed: dict[str | None, str | None] = {}
    for old in {*corpus.labels, *(turn.label for turn in corpus.utterances if turn.label)}:
        new = label_map.get(old, old)
        new = new and spelt(new, classes)
        if new != old:
            renamed[old] = new
    if not renamed:
        return corpus

    def changed(turn: Utterance) -> Utterance:
        return replace(turn, label=renamed[turn.label]) if turn.label in renamed else turn

    labels = dict.fromkeys(new for old in corpus.labels if (new := renamed.get(old, old)))
    return replace(corpus.map(changed), labels=tuple(labels))


def labelled(
    corpora: Mapping[str, Corpus], folds: Sequence[Fold], given: Sequence[str] | None
) -> tuple[dict[str, Corpus], tuple[str, ...], Classes]:
    """The corpora in one spelling, the model's labels, and the classes that each corpus has.

    A test label adds no class, or it would change the model. Nor does a label that the data
    itself holds out for validation, as it is likelier a typing error.
    """
    is_tested = np.ones(sum(len(corpus.utterances) for corpus in corpora.values()), bool)
    for fold in folds:
        is_tested[fold["train"]] = is_tested[fold["validation"]] = False
    is_trained = np.isin(range(len(is_tested)), np.concatenate([fold["train"] for fold in folds]))

    agreed, classes, labels, start = {}, {}, dict.fromkeys(given or ()), 0
    for name, corpus in corpora.items():
        own = slice(start, start := start + len(corpus.utterances))
        corpus = agreed[name] = relabelled(corpus, {}, labels)
        classes[name] = classes_of(corpus, np.flatnonzero(~is_tested[own]))
        is_drawn = not corpus.conversations[0].split
        if not given and is_trained[own].any():
            found = (
                classes[name] if is_drawn else classes_of(corpus, np.flatnonzero(is_trained[own]))
            )
            refuse_non_classes(corpus, found)
            labels |= dict.fromkeys(found)
    if len(labels) < 2:
        raise InputError(
            f"{corpus.path}: training needs at least two different labels, "
            f"and found {some(labels) or 'none'}. {corpus.why_unlabelled}".strip(" .")
        )
    for name, corpus in agreed.items():
        corpus = agreed[name] = relabelled(corpus, {}, labels)
        classes[name] = tuple(spelt(label, labels) for label in classes[name])
        if not (given or corpus.conversations[0].split):
            agreed[name] = without_untaught(corpus, labels)
    return agreed, tuple(labels), classes if len(corpora) > 1 else {}


def without_untaught(corpus: Corpus, labels: Collection[str]) -> Corpus:
    """The corpus without the rare labels that chance put in its test split alone."""
    found = [turn.label for turn in corpus.utterances if turn.label and turn.label not in labels]
    if found:
        note(
            f"Only the test split has {some(sorted({*found}))}, so the model lacks that label, "
            f"and the scores leave out its utterances ({len(found):,}).",
            corpus.path,
        )
    return relabelled(corpus, dict.fromkeys(found))


def classes_of(corpus: Corpus, rows: Iterable[int]) -> tuple[str, ...]:
    """Those that the corpus's format fixes, or else the labels of those rows."""
    found = {label for row in rows if (label := corpus.utterances[row].label)}
    return corpus.labels or tuple(sorted(found))


def with_classes(turns: Turns, corpus: Corpus, classes: Classes, labels: Sequence[str]) -> Turns:
    """`turns` with each row's corpus, and the labels that compete for it.

    A corpus with a lone class gets them all, or it would neither teach nor test anything.
    """
    if not classes:
        return turns
    masks = np.array([[label in own for label in labels] for own in classes.values()])
    masks[masks.sum(axis=1) < 2] = True
    numbers = {name: number for number, name in enumerate(classes)}
    number = np.array(
        [
            numbers.get(talk.corpus or "", 0)
            for talk in corpus.conversations
            for _ in talk.utterances
        ]
    )
    return replace(turns, corpus=number, label_mask=masks[number])


def refuse_non_classes(corpus: Corpus, labels: Collection[str]) -> None:
    """Some cells look like labels and are not."""
    for turn in corpus.utterances:
        if turn.label is None or turn.label not in labels:
            continue
        if turn.label in _GAP_MARKS:
            raise InputError(
                f"{turn.place}: the label {turn.label!r} may be a class or a missing label; "
                "empty such cells, or list it in data.labels"
            )
        if _FRACTION.fullmatch(turn.label):
            raise InputError(
                f"{turn.place}: numbers such as {turn.label} are ratings, not classes; turn them "
                "into labels such as negative and positive, or list the classes in data.labels"
            )


def spelt(label: str, classes: Collection[str]) -> str:
    """`label`, or its synonym in `classes`."""
    synonyms = next((names for names in _SYNONYMS if label in names), ())
    return next((name for name in (label, *synonyms) if name in classes), label)
