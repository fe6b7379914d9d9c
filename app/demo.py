"""`unifast demo`: the starter on a bundled conversation, then training on made-up data."""

from collections.abc import Iterable
from pathlib import Path

from unifast.app.evaluation.metrics import summary
from unifast.app.files import csv_text, write_whole
from unifast.app.inference.outputs.review import as_html
from unifast.app.inference.outputs.terminal import print_table
from unifast.app.inference.scorer import Scorer
from unifast.app.settings import Settings, load_settings
from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT
from unifast.app.training import train
from unifast.data.corpora import read_corpus
from unifast.data.errors import InputError
from unifast.data.synthetic import build_corpus

_SMALL = ("training.batch_size=32", "encoders.visual.frames=2", "encoders.visual.size=112")
_MARKER = "SYNTHETIC.txt"
_WARNING = (
    "The demo's corpus is synthetic: template sentences, buzzes and drawn faces.\n"
    "Its scores show that the program runs, not that the model is good.\n"
)


def run_demo(out: Path, overrides: Iterable[str] = ()) -> None:
    settings = load_settings("default", [*_SMALL, *overrides])
    corpus, run, manifest = out / "corpus", out / "run", out / "conversation.csv"
    page = out / "timeline.html"
    written = (corpus, run, manifest, page)
    if not (out / _MARKER).exists() and any(path.exists() for path in written):
        raise InputError(f"{out}: holds files that the demo would replace; choose another --out")
    write_whole(out / _MARKER, _WARNING)

    print("The starter model, on a short conversation in two synthesised voices:", flush=True)
    scores = Scorer.load().score(SAMPLE_RECORDING, transcript=SAMPLE_TRANSCRIPT)
    print_table(scores)
    write_whole(page, as_html(scores, out))

    print(f"Now training a model of its own. {_WARNING}", flush=True)
    _train_and_score(corpus, run, manifest, settings)
    print(f"\nThe first conversation's timeline, to open in a browser:\n{page.absolute()}")


def _train_and_score(corpus: Path, run: Path, manifest: Path, settings: Settings) -> None:
    out = manifest.parent
    build_corpus(corpus)
    metrics = train(corpus, run, settings, overwrite=True)
    print(summary("Synthetic test", metrics["test"]))

    turns = read_corpus(corpus).conversations[-1].utterances
    rows = [
        ["demo", turn.id, turn.speaker, turn.text, turn.audio and turn.audio.path.relative_to(out)]
        for turn in turns
    ]
    write_whole(manifest, csv_text(["conversation", "id", "speaker", "text", "audio"], rows))
    print_table(Scorer.load(run).score(manifest))
    print(f"Score it again with: unifast score {manifest} --model {run}")
