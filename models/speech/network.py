"""Whisper as two torch modules, which run as they are or become ONNX graphs."""

from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import GenerationConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

from unifast.data.arrays import Floats, Ints
from unifast.data.errors import InputError
from unifast.models.device import choose_device, reporting_out_of_memory
from unifast.models.encoders.hub import loading
from unifast.models.encoders.networks.kernels import use_onednn
from unifast.models.encoders.networks.pretrained import from_pretrained, load_config
from unifast.models.encoders.networks.text import pretrained_tokenizer
from unifast.models.encoders.networks.whisper import LogMel
from unifast.models.encoders.settings import EncoderSettings
from unifast.models.speech.decoding import WINDOW, Arrays, Decoding
from unifast.models.speech.whisper import WhisperParts

_MOST_WINDOWS, _MOST_MEMORY = 16, 200e6  # in a batch; bytes of cross-attention keys and values


def load_whisper(settings: EncoderSettings, device: str | None, int8: bool = False) -> WhisperParts:
    """With no `device`, the modules are left as they were loaded, for export, perhaps in `int8`."""
    name = settings.name
    with loading(name):
        if (config := load_config(settings)).model_type != "whisper":
            raise InputError(f"{name}: not a Whisper model")
        recipe = from_pretrained(GenerationConfig, settings, ["generation_config.json"])
        if not getattr(recipe, "alignment_heads", None):
            raise InputError(f"{name}: has no alignment_heads, so it cannot time its words")
        model = from_pretrained(WhisperForConditionalGeneration, settings, dtype=torch.float32)
        tokenizer = pretrained_tokenizer(settings)

    is_multilingual = getattr(recipe, "is_multilingual", False)
    prompt = ["startoftranscript", *["en", "transcribe"] * is_multilingual, "notimestamps"]
    numbers = 2 * config.decoder_layers * config.max_source_positions * config.d_model
    memory = numbers * (1 if int8 else 4)
    decoding = Decoding(
        name=Path(name).name,
        prompt=tuple(tokenizer.token_to_id(f"<|{word}|>") or 0 for word in prompt),
        end=tokenizer.token_to_id("<|endoftext|>") or 0,
        banned=recipe.suppress_tokens or (),
        banned_first=recipe.begin_suppress_tokens or (),
        detects_language=is_multilingual,
        batch_size=min(_MOST_WINDOWS, max(2, int(_MOST_MEMORY / memory))),
    )
    networks = TorchNetworks(model.eval().requires_grad_(False), recipe.alignment_heads, device)
    return WhisperParts(networks, tokenizer, decoding)


class TorchNetworks:
    def __init__(self, model: Any, alignment_heads: list[list[int]], device: str | None) -> None:
        self.encoder, self.decoder = WindowEncoder(model), DecoderStep(model, alignment_heads)
        heads = model.config.decoder_attention_heads
        self.past_shapes = (
            [(heads, 0, model.config.d_model // heads)] * 2 * model.config.decoder_layers
        )
        self.device = choose_device(device or "cpu")
        with reporting_out_of_memory():
            both = nn.ModuleList([self.encoder, self.decoder]).to(self.device)
        if device and self.device.type == "cpu":
            use_onednn(both)

    def encode(self, windows: Floats) -> tuple[Arrays, Arrays]:
        past = [torch.zeros(len(windows), *shape, device=self.device) for shape in self.past_shapes]
        with reporting_out_of_memory():
            each = map(self.encoder, torch.as_tensor(windows, device=self.device)[:, None])
            return [torch.cat(rows) for rows in zip(*each, strict=True)], past

    def step(self, tokens: Ints, memory: Arrays, past: Arrays) -> tuple[Floats, Floats, Arrays]:
        with reporting_out_of_memory():
            latest = torch.as_tensor(tokens, device=self.device)
            logits, attention, *past = self.decoder(latest, *memory, *past)
            return logits.cpu().numpy(), attention.cpu().numpy(), past


class Memory(nn.Module):
    """How a decoder layer's cross-attention keeps a window, and reads it."""

    parts = 2  # that `store` gives

    def store(self, keys: Tensor, values: Tensor, heads: int) -> list[Tensor]:
        """Both are `(B, frames, width)`."""
        return [by_head(keys, heads).mT, by_head(values, heads)]

    def attend(self, queries: Tensor, *stored: Tensor) -> tuple[Tensor, Tensor]:
        """The mixed values, and the weights."""
        return _attend(queries, *stored)


class WindowEncoder(nn.Module):
    """From one padded window to each decoder layer's memory of it."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.log_mel = LogMel(WhisperFeatureExtractor(feature_size=model.config.num_mel_bins))
        self.encoder, layers = model.model.encoder, model.model.decoder.layers
        self.heads = model.config.decoder_attention_heads
        self.memory = Memory()
        self.to_keys = nn.ModuleList(layer.encoder_attn.k_proj for layer in layers)
        self.to_values = nn.ModuleList(layer.encoder_attn.v_proj for layer in layers)

    def forward(self, sound: Tensor) -> list[Tensor]:
        mel, _ = self.log_mel(sound, torch.tensor([WINDOW], device=sound.device))
        state = functional.gelu(self.encoder.conv2(functional.gelu(self.encoder.conv1(mel))))
        state = state.transpose(1, 2) + self.encoder.embed_positions.weight
        for layer in self.encoder.layers:
            state = state + _self_attention(layer.self_attn, layer.self_attn_layer_norm(state))
            state = state + _feed_forward(layer, state)
        state = self.encoder.layer_norm(state)
        return [
            part
            for keys, values in zip(self.to_keys, self.to_values, strict=True)
            for part in self.memory.store(keys(state), values(state), self.heads)
        ]


class DecoderStep(nn.Module):
    """A token a window in; logits, the alignment heads' attention and the KV cache out."""

    def __init__(self, model: Any, alignment_heads: list[list[int]]) -> None:
        super().__init__()
        self.decoder, self.output = model.model.decoder, model.proj_out
        self.memory, self.alignment_heads = Memory(), alignment_heads

    def forward(self, tokens: Tensor, *caches: Tensor) -> list[Tensor]:
        memory, past = iter(caches), iter(caches[-2 * len(self.decoder.layers) :])
        position = self.decoder.embed_positions.weight[torch.full_like(tokens, caches[-1].shape[2])]
        state = (self.decoder.embed_tokens(tokens) + position)[:, None]
        longer, attended = [], []
        for layer in self.decoder.layers:
            own, normed = layer.self_attn, layer.self_attn_layer_norm(state)
            keys = torch.cat([next(past), by_head(own.k_proj(normed), own.num_heads)], dim=2)
            values = torch.cat([next(past), by_head(own.v_proj(normed), own.num_heads)], dim=2)
            mixed, _ = _attend(_queries(own, normed), keys.mT, values)
            state = state + own.out_proj(mixed.flatten(1)[:, None])
            queries = _queries(layer.encoder_attn, layer.encoder_attn_layer_norm(state))
            mixed, weights = self.memory.attend(queries, *islice(memory, self.memory.parts))
            state = state + layer.encoder_attn.out_proj(mixed.flatten(1)[:, None])
            state = state + _feed_forward(layer, state)
            longer += [keys, values]
            attended.append(weights)
        alignment = torch.cat([attended[layer][:, head] for layer, head in self.alignment_heads], 1)
        return [self.output(self.decoder.layer_norm(state))[:, 0], alignment, *longer]


def by_head(rows: Tensor, heads: int) -> Tensor:
    return torch.unflatten(rows, 2, (heads, -1)).transpose(1, 2)


def _feed_forward(layer: Any, state: Tensor) -> Any:
    return layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(state))))


def _self_attention(attention: Any, state: Tensor) -> Any:
    projected = [one(state) for one in (attention.q_proj, attention.k_proj, attention.v_proj)]
    if torch.onnx.is_in_onnx_export():  # ONNX Runtime's own never holds all 1500 × 1500 weights
        mixed = torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            projected,
            {"num_heads": attention.num_heads},
            dtype=state.dtype,
            shape=state.shape,
            version=1,
        )
    else:
        queries, keys, values = (by_head(rows, attention.num_heads) for rows in projected)
        mixed = functional.scaled_dot_product_attention(queries, keys, values)
        mixed = mixed.transpose(1, 2).flatten(2)
    return attention.out_proj(mixed)


def _queries(attention: Any, state: Tensor) -> Tensor:
    return by_head(attention.q_proj(state) * attention.scaling, attention.num_heads)


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    weights = (queries @ keys).softmax(3)
    return weights @ values, weights
