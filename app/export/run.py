"""`unifast export`: a model as one folder that needs neither torch nor a network."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from unifast.app.export.parity import check_parity, sample_pieces, sample_turns
from unifast.app.inference.scorer import Scorer
from unifast.data.conversation import Modality
from unifast.data.errors import InputError
from unifast.models.encoders import AnyEncoder
from unifast.models.encoders.extraction import pad
from unifast.models.encoders.networks import load_network
from unifast.models.encoders.settings import PROSODY
from unifast.models.encoders.text import TextEncoder
from unifast.models.encoders.visual import VisualEncoder
from unifast.models.exported import contents
from unifast.models.exported.graphs import HeadGraph, write_graph
from unifast.models.exported.runtime import head_inputs
from unifast.models.exported.whisper_graphs import write_whisper
from unifast.models.folder import load_heads, tuned_files, write_card
from unifast.models.model import Card, of_fold
from unifast.models.speech.detection import silero_file
from unifast.models.speech.whisper import TorchWhisper

log = logging.getLogger(__name__)


def export(
    run: Path, out: Path, *, int8: bool = False, whisper: str | None = None, language: str = "en"
) -> contents.Contents:
    """`out` appears only once it has agreed with torch. With no `whisper`, it cannot transcribe."""
    if contents.is_exported(run):
        raise InputError(f"{run}: is exported already; name the run that it came from")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out}: exists and is not empty; choose another --out")
    scorer = Scorer.load(run, "cpu", whisper=whisper, language=language)
    if scorer.card.fusion.name == "multiemo":
        raise InputError(f"{run}: the multiemo head loops over turns, and cannot be exported")
    card = _carried(scorer.card)
    encoders = {name: scorer.encoder(name) for name in card.encoded}

    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".export-", dir=out.parent) as scratch:
        (draft := Path(scratch) / "model").mkdir()
        write_card(draft, card)
        shutil.copyfile(silero_file(), draft / contents.SPEECH_DETECTOR)
        tuned = tuned_files(run, card)
        masks = {
            name: _write_encoder(one, tuned.get(name, ()), draft, int8)
            for name, one in encoders.items()
        }
        inputs = head_inputs(of_fold(sample_turns(card, {}), card.tuned, 0, card.folds))
        for index, head in enumerate(load_heads(run, card)):
            log.info("Exporting the heads (%d of %d).", index + 1, card.folds)
            file = draft / contents.head_file(index)
            write_graph(HeadGraph(head), inputs, [(0,)] * len(inputs), file)
        decoding = None
        if whisper and "text" in encoders:
            log.info("Exporting %s, to transcribe.", whisper)
            decoding = write_whisper(TorchWhisper(whisper, language, None), whisper, draft, int8)

        written = contents.Contents(int8=int8, masks_padding=masks, whisper=decoding)
        (draft / contents.CONTENTS).write_text(written.model_dump_json(), encoding="utf-8")
        log.info("Checking it against torch.")
        parity = check_parity(scorer, Scorer.load(draft), written)
        written = written.model_copy(update={"parity": parity})
        (draft / contents.CONTENTS).write_text(written.model_dump_json(), encoding="utf-8")
        draft.replace(out)
    return written


def _carried(card: Card) -> Card:
    """The card with every modality that has no ONNX encoder marked as external."""
    reasons: dict[Modality, str] = dict.fromkeys(card.external, "it came from a feature file")
    if "audio" in card.widths and card.encoders.audio.name == PROSODY:
        reasons.setdefault("audio", "the prosody encoder needs torchaudio")
    for name, reason in reasons.items():
        log.warning("Cannot carry %s: %s. Scoring will use the other modalities.", name, reason)
    return card.model_copy(update={"external": tuple(reasons)})


def _write_encoder(encoder: AnyEncoder, tuned: Sequence[Path], folder: Path, int8: bool) -> bool:
    """Returns whether its network masks padding."""
    log.info("Exporting the %s encoder.", encoder.modality)
    if isinstance(encoder, TextEncoder):
        encoder.tokenizer.save(str(folder / contents.TOKENIZER))
    if isinstance(encoder, VisualEncoder) and encoder.yunet_file:
        shutil.copyfile(encoder.yunet_file, folder / contents.FACE_DETECTOR)

    network = load_network(encoder.modality, encoder.settings, tuned)
    batch = (0,) if network.masks_padding else ()
    length = () if isinstance(encoder, VisualEncoder) else (1,)
    inputs = pad(sample_pieces(encoder)[: 3 if batch else 1])
    file = folder / contents.network_file(encoder.modality)
    write_graph(network, inputs, [batch + length, batch], file, int8=int8)
    return network.masks_padding
