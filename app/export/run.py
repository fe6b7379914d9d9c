"""`unifast export`: a model as one folder that needs neither torch nor a network."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from unifast.app.export.parity import checked, probability_difference, transcript_difference
from unifast.app.export.parts import write_encoder, write_heads, write_whisper
from unifast.app.inference.loading import load_runtime, model_folder, on_torch
from unifast.data.conversation import Modality
from unifast.data.errors import InputError
from unifast.models.encoders import build_encoder
from unifast.models.encoders.settings import PROSODY
from unifast.models.encoders.visual import VisualEncoder
from unifast.models.exported import contents
from unifast.models.exported.contents import Contents, Unexportable
from unifast.models.folder import CARD, load_heads, read_card, tuned_files, write_card
from unifast.models.model import Card
from unifast.models.speakers.network import SPEAKER_NETWORK, find_network
from unifast.models.speech.detection import silero_file
from unifast.models.speech.whisper import LanguageChoice, whisper_settings

log = logging.getLogger(__name__)

_DRAFT = ".export-"


def export(
    run: str | Path | None,
    out: str | Path,
    *,
    int8: bool = False,
    int8_weights: bool = False,
    whisper: str | None = None,
    language: str = "auto",
    speaker_model: str | Path | None = None,
    head: str | None = None,
) -> Contents:
    """`out` appears only once it has agreed with torch. With no `whisper`, it cannot transcribe."""
    run, out, weights_only = model_folder(run), Path(out), int8_weights and not int8
    int8 = int8 or int8_weights
    if contents.is_exported(run):
        raise InputError(f"{run}: is exported already; name the run that it came from")
    card = _carried(read_card(run))
    if any(fusion.name == "multiemo" for fusion in card.fusions):
        raise InputError(f"{run}: the multiemo head loops over turns, and cannot be exported")

    with _drafting(out) as draft:
        original = on_torch(run, card, "cpu", whisper=whisper, language=language, head=head)
        write_card(draft, card.model_copy(update={"checksums": {}}))
        shutil.copyfile(silero_file(), draft / contents.SPEECH_DETECTOR)
        if speakers := find_network(speaker_model):
            shutil.copyfile(speakers, draft / SPEAKER_NETWORK)
        else:
            log.warning("No speaker network is at hand, so the export cannot tell voices apart.")

        log.info("Exporting the heads.")
        written = write_heads(draft, card, load_heads(run, card, head))
        written = written.model_copy(update={"int8": int8})
        for name in card.encoded:
            log.info("Exporting the %s encoder.", name)
            encoder = build_encoder(name, getattr(card.encoders, name), original.backend)
            tuned = tuned_files(run, card).get(name, ())
            written += write_encoder(draft, encoder, tuned, int8, weights_only)
            if isinstance(encoder, VisualEncoder) and encoder.yunet_file:
                shutil.copyfile(encoder.yunet_file, draft / contents.FACE_DETECTOR)
        if whisper and "text" in card.encoded:
            log.info("Exporting %s, to transcribe.", whisper)
            choice = LanguageChoice(original.transcriber.parts, language)
            write_whisper(draft, whisper_settings(whisper), int8)
            written += Contents(whisper=choice.as_default())
        written.seal(draft)

        log.info("Checking it against torch.")
        exported = load_runtime(draft)
        pairs = [(one.model, one.backend) for one in (exported, original)]
        written = checked(written, probabilities=probability_difference(*pairs))
        if written.whisper:
            difference = transcript_difference(exported.transcriber, original.transcriber)
            written = checked(written, transcript=difference)
        return written.seal(draft)


@contextmanager
def _drafting(out: Path) -> Iterator[Path]:
    """The files are moved one by one, as a mount point cannot be replaced. The card comes last."""
    _refuse_taken(out)
    place = out if out.exists() else out.parent
    place.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=_DRAFT, dir=place) as draft:
        try:
            yield Path(draft)
        except Unexportable as error:
            raise InputError(f"{out}: the export was not kept, as {error}") from error
        _refuse_taken(out)
        out.mkdir(exist_ok=True)
        for file in sorted(Path(draft).iterdir(), key=lambda file: file.name == CARD):
            file.rename(out / file.name)


def _refuse_taken(out: Path) -> None:
    ignored = (_DRAFT, "lost+found")
    if out.exists() and (
        out.is_file() or any(not f.name.startswith(ignored) for f in out.iterdir())
    ):
        raise InputError(f"{out}: exists and is not empty; choose another --out")


def _carried(card: Card) -> Card:
    """The card with every modality that has no ONNX encoder marked as external."""
    reasons: dict[Modality, str] = dict.fromkeys(card.external, "it came from a feature file")
    if "audio" in card.widths and card.encoders.audio.name == PROSODY:
        reasons.setdefault("audio", "the prosody encoder needs torchaudio")
    for name, reason in reasons.items():
        log.warning("Cannot carry %s: %s. Scoring will use the other modalities.", name, reason)
    return card.model_copy(update={"external": tuple(reasons)})
