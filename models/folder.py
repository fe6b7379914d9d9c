"""The model folder: a card in JSON, and weights in safetensors. Loading it runs no code."""

import shutil
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError

from unifast.data.cache import file_digest
from unifast.data.conversation import Modality
from unifast.data.errors import InputError, reading
from unifast.models.encoders.fingerprint import fingerprint
from unifast.models.fusion.heads import check_asked_for
from unifast.models.model import FORMAT, Card, Model

if TYPE_CHECKING:
    from unifast.models.fusion.ensemble import Ensemble

CARD = "model.json"
WEIGHTS = "model.safetensors"


def save_model(
    folder: Path,
    card: Card,
    folds: Sequence["Ensemble"],
    tuned: Mapping[Modality, Sequence[Path]] | None = None,
) -> None:
    from safetensors.torch import save
    from torch import nn

    (folder / WEIGHTS).write_bytes(save(nn.ModuleList(folds).state_dict()))
    for name, copies in tuned_files(folder, card).items():
        for source, copy in zip((tuned or {})[name], copies, strict=True):
            shutil.copyfile(source, copy)
    checksums = {file.name: file_digest(file) for file in weight_files(folder, card)}
    found = {name: fingerprint(getattr(card.encoders, name)) for name in card.encoded}
    fingerprints = {name: one for name, one in found.items() if one}
    write_card(
        folder, card.model_copy(update={"checksums": checksums, "fingerprints": fingerprints})
    )


def weight_files(folder: Path, card: Card) -> list[Path]:
    return [folder / WEIGHTS, *chain(*tuned_files(folder, card).values())]


def verify(file: Path, checksums: Mapping[str, str]) -> None:
    """Older models have no checksums."""
    with reading(file):
        if file.name in checksums and file_digest(file) != checksums[file.name]:
            raise InputError(f"{file}: damaged, as its checksum has changed; copy it again")


def tuned_files(folder: Path, card: Card) -> dict[Modality, list[Path]]:
    """The fine-tuned layers of each encoder that has any, fold by fold."""
    numbers = range(1, card.folds + 1)
    return {name: [folder / f"{name}-{n}.safetensors" for n in numbers] for name in card.tuned}


def write_card(folder: Path, card: Card) -> None:
    card = card.model_copy(update={"format": FORMAT})  # it may derive from an older one
    (folder / CARD).write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_card(folder: Path) -> Card:
    path = folder / CARD
    if not path.is_file():
        raise InputError(f"{folder}: not a model folder, as it has no {CARD}")
    return Card.read_json(path)


def load_model(folder: Path, head: str | None = None) -> Model:
    card = read_card(folder)
    return Model(card, [fold.logits for fold in load_heads(folder, card, head)])


def load_heads(folder: Path, card: Card, head: str | None = None) -> list["Ensemble"]:
    """`head` names the user's own class, if the model has one."""
    from safetensors.torch import load
    from torch import nn

    from unifast.models.adaptation.building import untrained_heads

    for fusion in card.fusions:
        check_asked_for(fusion, head, folder / CARD)
    for file in weight_files(folder, card):
        verify(file, card.checksums)
    heads = untrained_heads(card)
    with reading(folder / WEIGHTS):
        content = (folder / WEIGHTS).read_bytes()
    try:
        nn.ModuleList(heads).load_state_dict(load(content))
    except (SafetensorError, RuntimeError) as error:
        raise InputError(f"{folder / WEIGHTS}: damaged, or not the weights of {CARD}") from error
    return heads
