"""Whisper through transformers, with the time of each word."""

import torch
from transformers import AutoTokenizer, WhisperFeatureExtractor, WhisperForConditionalGeneration

from unifast.data.arrays import Floats
from unifast.data.errors import InputError
from unifast.data.media.audio import SAMPLE_RATE
from unifast.models.device import choose_device
from unifast.models.encoders.hub import loading, pinned
from unifast.models.encoders.networks.kernels import use_onednn
from unifast.models.encoders.networks.pretrained import from_pretrained, load_config
from unifast.models.encoders.settings import EncoderSettings
from unifast.models.speech.transcription import Word
from unifast.models.speech.words import most_tokens, timed_words


class TorchWhisper:
    def __init__(self, name: str, language: str, device: str | None) -> None:
        """With no `device`, the model is left as it was loaded, for export."""
        settings = pinned(EncoderSettings(name=name))
        with loading(name):
            if load_config(settings).model_type != "whisper":
                raise InputError(f"{name}: not a Whisper model")
            model = from_pretrained(WhisperForConditionalGeneration, settings, dtype=torch.float32)
            self.tokenizer = from_pretrained(AutoTokenizer, settings)
        recipe = model.generation_config
        if not getattr(recipe, "alignment_heads", None):
            raise InputError(f"{name}: has no alignment_heads, so it cannot time its words")
        is_multilingual = getattr(recipe, "is_multilingual", False)
        if f"<|{language}|>" not in (recipe.lang_to_id if is_multilingual else ["<|en|>"]):
            raise InputError(f"{name}: knows no language {language!r}; give a code such as en")
        self.task = {"language": language, "task": "transcribe"} if is_multilingual else {}
        self.spectrogram = WhisperFeatureExtractor(feature_size=model.config.num_mel_bins)
        self.model = model.eval().requires_grad_(False)
        if device and model.to(choose_device(device)).device.type == "cpu":
            use_onednn(self.model)

    @torch.inference_mode()
    def __call__(self, sound: Floats) -> list[Word]:
        heard = self.spectrogram(
            sound, sampling_rate=SAMPLE_RATE, return_attention_mask=True, return_tensors="pt"
        ).to(self.model.device)
        # Timing the words needs the decoder's attention; the encoder's would take 400 MB.
        self.model.set_attn_implementation("sdpa")
        output = self.model.generate(
            encoder_outputs=self.model.model.encoder(heard.input_features),
            attention_mask=heard.attention_mask,
            max_new_tokens=most_tokens(sound),
            return_token_timestamps=True,
            force_unique_generate_call=True,
            **self.task,
        )
        tokens, ends = (output[key][0].tolist() for key in ("sequences", "token_timestamps"))
        tokenizer = self.tokenizer
        return timed_words(tokenizer.backend_tokenizer, tokens, ends, tokenizer.eos_token_id)
