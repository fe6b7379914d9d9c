"""The feature pickles for IEMOCAP and MELD that research code passes around."""

from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from unifast.data.arrays import Floats
from unifast.data.conversation import MODALITIES, Conversation, Corpus, Features, Utterance
from unifast.data.corpora import iemocap, meld
from unifast.data.corpora.safe_pickle import load_pickle
from unifast.data.errors import InputError, some
from unifast.data.feature_files import checked_values
from unifast.data.settings import DataSettings

# A repeated name is several layers of one encoder, which are averaged; `_` is unused.
_LAYOUTS = (
    "ids speakers labels text audio visual sentences train test",  # DialogueRNN, MMGCN: IEMOCAP
    "ids speakers labels text audio visual sentences train test _",  # MMGCN: MELD
    "ids speakers labels text audio sentences train test _",  # DialogueRNN: MELD
    "ids speakers labels text text text text audio visual sentences train test",  # SDT: IEMOCAP
    "ids speakers labels text text text text audio visual sentences train test _",  # SDT: MELD
    "speakers labels text text text text sentences train test validation",  # COSMIC: IEMOCAP
    "ids labels speakers sentences train test",  # GCNet, whose features are separate files
)
_MULTIEMO_INDEX = "Speakers.pkl"
_FINE_TUNED = (
    "The text features of community files come from encoders fine-tuned on the training labels, "
    "so validation scores and results with hidden labels are inflated."
)

Fields = dict[str, list[Any]]


def recognises(path: Path) -> bool:
    is_pickle = path.is_file() and path.suffix.lower() in {".pkl", ".pickle"}
    return is_pickle or (path / _MULTIEMO_INDEX).is_file()


def owns(file: Path) -> bool:
    return file.suffix == ".pkl" and len(file.parts) == 1


def read(path: Path, settings: DataSettings) -> Corpus:
    file = path / _MULTIEMO_INDEX if path.is_dir() else path
    fields = _name_fields(load_pickle(file), file)
    if file.name == _MULTIEMO_INDEX:
        for name in MODALITIES:
            fields[name] = [load_pickle(file.with_name(f"{name.title()}Features.pkl"))]
    try:
        return _corpus(fields, file)
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{file}: its fields do not fit together ({error!r})") from error


def _name_fields(content: Any, file: Path) -> Fields:
    """The length does not identify a layout, so what the fields hold must fit as well."""
    for names in map(str.split, _LAYOUTS):
        if not isinstance(content, list | tuple) or len(content) != len(names):
            continue
        fields: Fields = {}
        for name, value in zip(names, content, strict=True):
            fields.setdefault(name, []).append(value)
        if (
            _holds(fields["sentences"][0], str)
            and _holds(fields["labels"][0], Real)
            and not any(isinstance(fields[split][0], dict) for split in ("train", "test"))
        ):
            return fields
    raise InputError(f"{file}: not a layout of DialogueRNN, MMGCN, SDT, MultiEMO, COSMIC or GCNet")


def _holds(field: Any, kind: type) -> bool:
    """Whether the field's first utterance has one value of that kind."""
    try:
        return isinstance(next(iter(field.values()))[0], kind)
    except (AttributeError, LookupError, StopIteration, TypeError):
        return False


def _corpus(fields: Fields, file: Path) -> Corpus:
    splits: dict[Any, Any] = {}
    for split in ("train", "validation", "test"):
        for key in sorted(fields.get(split, [()])[0]):
            if splits.setdefault(key, split) != split:
                raise InputError(f"{file}: dialogue {key} is in two splits")

    is_meld = not any(str(key).startswith("Ses") for key in splits)
    labels = meld.LABELS if is_meld else tuple(iemocap.SIX_CLASSES.values())
    if not is_meld and max(max(numbers) for numbers in fields["labels"][0].values()) == 3:
        labels = labels[:4]

    dialogues = {
        key: Conversation(
            str(key),
            _utterances(fields, key, labels, f"{file}, dialogue {key}"),
            splits[key],
            kind=None if is_meld else iemocap.kind_of(key),
        )
        for key in sorted(splits)
    }
    features = {
        name: _features(fields[name], dialogues, f"{file}, {name}")
        for name in MODALITIES
        if name in fields
    }
    notes = (_FINE_TUNED,) if "text" in features else ()
    name = "meld" if is_meld else "iemocap"
    return Corpus(name, file, tuple(dialogues.values()), labels, features, notes)


def _utterances(
    fields: Fields, key: Any, labels: Sequence[str], place: str
) -> tuple[Utterance, ...]:
    columns = [fields[name][0][key] for name in ("speakers", "labels", "sentences")]
    columns.append(fields["ids"][0][key] if "ids" in fields else range(len(columns[0])))
    if len({len(column) for column in columns}) > 1:
        raise InputError(f"{place}: its ids, speakers, labels and sentences differ in number")
    utterances = []
    for speaker, label, sentence, name in zip(*columns, strict=True):
        if label not in range(len(labels)):
            raise InputError(f"{place}: unknown label {label!r}")
        # Letters tell apart the speakers of one session; one-hot rows, those of one dialogue.
        who = f"{key[:5]}_{speaker}" if isinstance(speaker, str) else str(np.argmax(speaker))
        utterances.append(
            Utterance(
                id=name if isinstance(name, str) else f"dia{key}_utt{name}",
                speaker=who,
                text=str(sentence).strip() or None,
                label=labels[int(label)],
                place=place,
            )
        )
    return tuple(utterances)


def _features(layers: list[Any], dialogues: Mapping[Any, Conversation], place: str) -> Features:
    blocks: list[Floats] = []
    for key, dialogue in dialogues.items():
        ids = [utterance.id for utterance in dialogue.utterances]
        widths = {np.size(row) for layer in layers for row in layer[key]}
        widths |= {block.shape[1] for block in blocks[:1]}
        if len(widths) > 1:
            raise InputError(f"{place}, dialogue {key}: rows of widths {some(sorted(widths))}")
        values = np.mean([np.asarray(layer[key]) for layer in layers], axis=0)
        blocks.append(checked_values(values, ids, f"{place}, dialogue {key}"))
    values = np.concatenate(blocks)
    # These files mark a failed extraction with a row of zeros.
    return Features(values, np.asarray(values.any(axis=1)), place)
