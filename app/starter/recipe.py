"""Train the starter: python -m unifast.app.starter.recipe GOEMOTIONS CREMAD [--out FOLDER]"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import typer

from unifast.app.settings import Settings
from unifast.app.starter import STARTER
from unifast.app.starter.corpora import LABELS, read_cremad, read_goemotions, with_rerecordings
from unifast.app.training.fitting import Fitted, fit
from unifast.data.cache import FeatureCache
from unifast.data.conversation import Corpus, Modality
from unifast.data.datamodule import ConversationDataModule
from unifast.data.splits import make_folds
from unifast.data.turns import Turns, label_numbers
from unifast.models.encoders import ENCODERS
from unifast.models.encoders.features import encode
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.folder import save_model
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.fusion.late import LateHead
from unifast.models.model import Card

SETTINGS = Settings().changed(
    {
        "encoders.text": {
            "name": "distilbert/distilroberta-base",
            "revision": "fb53ab8802853c8e4fbdbcd0529f21fc6f459b2b",
            "layers": [2, 4, 6],
        },
        "encoders.audio": {
            "name": "openai/whisper-base",
            "revision": "e37978b90ca9030d5170a5c07aadb050351a65bb",
            "layers": [1, 2, 3, 4, 5, 6],
        },
        "fusion": {
            "name": "context",
            "width": 128,
            "window": 0,
            "dropout": 0.2,
            "input_dropout": 0.3,
            "unimodal_weight": 0.5,
        },
        "training": {"epochs": 40, "patience": 5, "batch_size": 128, "learning_rate": 0.001},
    }
)

# What each modality expects before it has read anything, in place of its corpus's proportions.
# No emotion is favoured over another, and a sentence is twice as likely to be neutral as any one.
PRIORS: dict[Modality, list[float]] = {
    "text": [2, 1, 1, 1, 1, 1, 1],
    "audio": [1, 1, 1, 1, 1, 1, 1],
}
LAPSE = 0.1  # the lowest that cost nothing on the validation actors, given their plain sentences


def train_starter(goemotions: Path, cremad: Path, out: Path = STARTER) -> None:
    with TemporaryDirectory() as scratch:
        voices = with_rerecordings(read_cremad(cremad), Path(scratch))
        corpora: dict[Modality, Corpus] = {"text": read_goemotions(goemotions), "audio": voices}
        save_starter(out, {name: _fit(name, corpus) for name, corpus in corpora.items()})


def save_starter(out: Path, fits: dict[Modality, tuple[Fitted, Turns]]) -> None:
    card = Card(
        labels=LABELS,
        widths={name: train.widths[name] for name, (_, train) in fits.items()},
        external=(),
        encoders=SETTINGS.encoders,
        fusion=SETTINGS.fusion.model_copy(update={"name": "late"}),
        trained_on={
            "text": "GoEmotions (Demszky et al. 2020), CC BY 4.0",
            "audio": "CREMA-D (Cao et al. 2014), Open Database License 1.0",
            "utterances": {name: len(train) for name, (_, train) in fits.items()},
        },
    )
    head = LateHead(card.widths, len(LABELS), card.fusion).requires_grad_(False)
    head.lapse[LABELS.index("neutral")] = LAPSE
    for name, expert, knows in zip(fits, head.experts, head.knows, strict=True):
        fitted, train = fits[name]
        counts = np.bincount(train.label, minlength=len(LABELS))
        knows.copy_(torch.as_tensor(counts > 0))
        expert.load_state_dict(fitted.head.state_dict())
        # Calibration and the change of prior are both linear in the logits.
        weight, bias = expert.classifier[-1].parameters()
        weight.div_(fitted.temperature)
        bias.div_(fitted.temperature).add_(torch.tensor(PRIORS[name] / counts.clip(min=1)).log())
    out.mkdir(parents=True, exist_ok=True)
    save_model(out, card, [Ensemble([head])])


def _fit(modality: Modality, corpus: Corpus) -> tuple[Fitted, Turns]:
    encoder = ENCODERS[modality](getattr(SETTINGS.encoders, modality), TorchBackend())
    encoded = encode(corpus, [modality], {modality: encoder}, FeatureCache())
    turns = Turns.of(corpus, encoded.features, label_numbers(corpus, LABELS))
    (fold,) = make_folds(corpus, SETTINGS.data)
    data = ConversationDataModule(
        turns, fold, SETTINGS.simulate, SETTINGS.seed, SETTINGS.training.batch_size
    )
    return fit(data, len(LABELS), SETTINGS), data.train


if __name__ == "__main__":
    typer.run(train_starter)
