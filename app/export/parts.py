"""Writing an encoder, the heads or Whisper into a folder, and holding it against torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from unifast.app.export.parity import checked, feature_difference, sample_pieces, sample_turns
from unifast.models.encoders import AnyEncoder, build_encoder
from unifast.models.encoders.extraction import pad
from unifast.models.encoders.networks import load_network
from unifast.models.encoders.settings import EncoderSettings
from unifast.models.encoders.text import TextEncoder
from unifast.models.exported import contents
from unifast.models.exported.contents import Contents
from unifast.models.exported.graphs import HeadGraph, write_graphs
from unifast.models.exported.quantisation import quantise
from unifast.models.exported.runtime import OnnxBackend, head_inputs
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.model import Card, of_fold, predict
from unifast.models.speech.decoding import FRAME, WINDOW
from unifast.models.speech.network import TorchNetworks, load_whisper


def write_encoder(
    folder: Path, encoder: AnyEncoder, tuned: Sequence[Path], int8: bool, weights_only: bool = False
) -> Contents:
    """`encoder` runs on torch, with the fine-tuned weights `tuned`."""
    modality = encoder.modality
    if isinstance(encoder, TextEncoder):
        encoder.tokenizer.save(str(folder / contents.TOKENIZER), pretty=False)
    network = load_network(modality, encoder.settings, tuned)
    if int8:
        quantise(network, weights_only=weights_only)
    batch = (0,) if network.masks_padding else ()
    length = () if modality == "visual" else (1,)
    pieces = sample_pieces(encoder)
    inputs = pad(pieces[: 3 if batch else 1])
    write_graphs(
        {folder / contents.network_file(modality): network}, inputs, [batch + length, batch]
    )

    written = Contents(int8=int8, masks_padding={modality: network.masks_padding})
    del network
    ours = build_encoder(modality, encoder.settings, OnnxBackend(folder, written))
    return checked(written, features=feature_difference(ours, encoder, pieces[1:]))


def write_heads(folder: Path, card: Card, heads: Sequence[Ensemble]) -> Contents:
    turns = of_fold(sample_turns(card, {}), card.tuned, 0, card.folds)
    inputs = head_inputs(turns)
    graphs = {folder / contents.head_file(n): HeadGraph(head) for n, head in enumerate(heads)}
    write_graphs(graphs, inputs, [(0,)] * len(inputs))

    written = Contents()
    differences = [
        np.abs(predict(ours, turns[rows]) - predict(theirs.logits, turns[rows])).max()
        for ours, theirs in zip(OnnxBackend(folder, written).heads(len(heads)), heads, strict=True)
        for rows in (slice(1, None), slice(1))
    ]
    return checked(written, probabilities=float(np.max(differences)))


def write_whisper(folder: Path, settings: EncoderSettings, int8: bool) -> Contents:
    networks, tokenizer, decoding = load_whisper(settings, None, int8)
    assert isinstance(networks, TorchNetworks)
    tokenizer.save(str(folder / contents.WHISPER_TOKENIZER), pretty=False)
    sound = np.zeros((1, WINDOW), np.float32)
    if int8:
        quantise(networks.encoder, rotate=False)
        quantise(networks.decoder, rotate=False)
    write_graphs({folder / contents.WHISPER_ENCODER: networks.encoder}, [sound], [()])
    # Examples for the decoder. An axis of length 0 or 1 would be taken as fixed.
    heads, _, depth = networks.past_shapes[0]
    heard = torch.zeros(2, WINDOW // FRAME, heads * depth)
    past = [torch.zeros(2, heads, 3, depth) for _ in networks.past_shapes]
    store = networks.encoder.memory.store
    memory = [
        torch.zeros(one.shape, dtype=one.dtype)
        for _ in past[::2]
        for one in store(heard, heard, heads)
    ]
    inputs = [np.zeros(2, np.int64), *memory, *past]
    free = [(0,)] * (1 + len(memory)) + [(0, 2)] * len(past)
    write_graphs({folder / contents.WHISPER_DECODER: networks.decoder}, inputs, free)
    return Contents(int8=int8, whisper=decoding)
