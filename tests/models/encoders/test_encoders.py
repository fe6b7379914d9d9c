import shutil
import socket
import sqlite3
from unittest.mock import Mock

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import errors

from unifast import InputError
from unifast.data.cache import FeatureCache
from unifast.data.conversation import Span, Utterance
from unifast.data.corpora import read_corpus
from unifast.data.media.writing import write_media
from unifast.data.synthetic import MOODS, voice
from unifast.models.encoders import ENCODERS, torch_backend
from unifast.models.encoders.extraction import extract
from unifast.models.encoders.hub import loading, pinned
from unifast.models.encoders.networks import load_network
from unifast.models.encoders.torch_backend import TorchBackend


@pytest.fixture(scope="module")
def turns(synthetic):
    return read_corpus(synthetic).utterances[:5]


@pytest.fixture(scope="module")
def encoder(quick):
    def make(modality, **changes):
        settings = getattr(quick.encoders, modality).model_copy(update=changes)
        return ENCODERS[modality](pinned(settings), TorchBackend())

    return make


@pytest.fixture
def wavlm_folder(tmp_path):
    config = transformers.WavLMConfig(
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        conv_dim=(16,) * 7,
    )
    transformers.WavLMModel(config).save_pretrained(tmp_path / "wavlm")
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(tmp_path / "wavlm")
    return tmp_path / "wavlm"


@pytest.mark.parametrize(
    ("modality", "changes"),
    [
        ("text", {}),
        ("audio", {}),
        ("audio", {"name": "prosody"}),
        ("audio", {"name": "facebook/wav2vec2-base-960h", "layers": (1,)}),
        ("visual", {}),
    ],
)
def test_features_agree_alone_and_batched(encoder, turns, modality, changes):
    one = encoder(modality, **changes)
    together = extract(one, turns).features
    alone = np.concatenate([extract(one, [turn]).features.values for turn in turns])
    assert together.present.all()
    np.testing.assert_allclose(together.values, alone, atol=2e-4, rtol=1e-4)
    assert abs(alone[0] - alone[4]).max() > 0.01


def test_the_default_layers_that_saved_models_rely_on(quick):
    layers = {
        name: load_network(name, settings.model_copy(update={"layers": None})).layers
        for name, settings in quick.encoders
    }
    assert layers == {"text": (2, 4, 6), "audio": (2, 3), "visual": (10, 11, 12)}


def test_whisper_on_thirty_seconds_is_the_stock_encoder(quick):
    settings = quick.encoders.audio.model_copy(update={"layers": (2,)})
    sound = np.resize(voice(MOODS["ang"], 150, np.random.default_rng(0)), 480_000)
    sound[-400:] = 0  # the stock spectrogram reflects the end, where ours has silence
    mel = transformers.WhisperFeatureExtractor()(sound, sampling_rate=16_000, return_tensors="pt")
    with torch.no_grad():
        stock = transformers.WhisperModel.from_pretrained(settings.name).encoder
        expected = stock(mel.input_features, output_hidden_states=True).hidden_states[2].mean(1)
        ours = load_network("audio", settings)(torch.tensor(sound)[None], torch.tensor([480_000]))
    torch.testing.assert_close(ours, expected, atol=1e-3, rtol=1e-3)


def test_a_layers_features_do_not_depend_on_which_is_the_last(encoder, turns, tmp_path):
    tokenizer = encoder("text").tokenizer
    size = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.ModernBertConfig(num_hidden_layers=3, pad_token_id=0, **size)
    transformers.ModernBertModel(config).save_pretrained(tmp_path)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(tmp_path)
    top, both = (
        extract(encoder("text", name=str(tmp_path), layers=layers), turns).features.values
        for layers in [(2,), (2, 3)]
    )
    np.testing.assert_allclose(top, both[:, :32], atol=1e-5)


def test_a_special_tokens_name_in_a_text_is_plain_text(encoder):
    text = encoder("text")
    ((_, (tokens,)),) = text.cut(["Press [SEP] now"])
    assert [*tokens].count(text.tokenizer.token_to_id("[SEP]")) == 1


@pytest.mark.parametrize("normalises", [True, False])
def test_a_masked_autoencoder_sees_the_whole_face_as_its_processor_gives_it(
    encoder, tmp_path, normalises
):
    size = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.ViTMAEConfig(num_hidden_layers=1, image_size=64, **size)
    stock = transformers.ViTMAEModel(config).eval()
    stock.save_pretrained(tmp_path)
    processor = transformers.ViTImageProcessor(do_resize=False, do_normalize=normalises)
    processor.save_pretrained(tmp_path)
    face = np.random.default_rng(0).integers(256, size=(1, 64, 64, 3), dtype=np.uint8)

    stock.config.mask_ratio = 0.0
    states = stock(**processor(face[0], return_tensors="pt"), output_hidden_states=True)
    ours = encoder("visual", name=str(tmp_path), layers=(1,)).network(face, np.array([64]))
    np.testing.assert_allclose(ours, states.hidden_states[1].mean(1).detach(), atol=1e-4)


def test_an_encoder_for_another_sample_rate_is_refused(encoder, wavlm_folder):
    transformers.Wav2Vec2FeatureExtractor(sampling_rate=24_000).save_pretrained(wavlm_folder)
    with pytest.raises(InputError, match="24,000 Hz"):
        encoder("audio", name=str(wavlm_folder)).load()


def test_the_end_of_a_long_text_counts(encoder):
    start = "and then we went on " * 150
    texts = [Utterance(end, text=start + end) for end in ("I love it", "I hate it")]
    first, second = extract(encoder("text"), texts).features.values
    assert abs(first - second).max() > 1e-3


def test_typography_changes_no_feature(encoder):
    texts = [Utterance(t, text=t) for t in ('I don\'t say "no"...', "I\xa0don’t \n say “no”…")]
    first, second = extract(encoder("text"), texts).features.values
    np.testing.assert_array_equal(first, second)
    assert texts[0].source("text") == texts[1].source("text")


def test_a_local_folder_works_and_is_pinned_to_its_content(encoder, turns, wavlm_folder):
    local = encoder("audio", name=str(wavlm_folder))
    assert extract(local, turns).features.values.shape == (5, 32)
    (wavlm_folder / "config.json").write_text("{}")
    with pytest.raises(InputError, match="has changed since"):
        pinned(local.settings)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "facebook/dinov2-small"}, "cannot encode audio"),
        ({"layers": (9,)}, "has 4 layers, so no layer 9"),
        ({"name": "/no/such/folder"}, "give its folder"),
    ],
)
def test_unfit_encoders_are_refused(encoder, turns, changes, message):
    with pytest.raises(InputError, match=message):
        extract(encoder("audio", **changes), turns)


def test_no_face_and_silence_are_absent_but_a_broken_file_is_listed(encoder, turns, tmp_path):
    blank, broken = tmp_path / "blank.mp4", tmp_path / "broken.mp4"
    write_media(blank, sound=np.zeros(8000, np.float32), frames=[np.zeros((64, 64, 3), "u1")] * 12)
    broken.write_bytes(b"not a video")
    clips = [Utterance(f.stem, audio=Span(f), video=Span(f)) for f in (blank, broken)]
    for modality in ("audio", "visual"):
        result = extract(encoder(modality), [turns[0], *clips])
        assert result.features.present.tolist() == [True, False, False]
        assert list(result.unreadable) == ["broken"]


def test_the_cache_follows_content_and_settings(encoder, turns, tmp_path):
    cache, copy = FeatureCache(tmp_path), tmp_path / "copy.wav"
    clip = [Utterance("copy", audio=Span(copy))]
    expected = extract(encoder("audio"), turns[:2], cache).features.values

    for turn, values in zip(turns, expected, strict=False):
        shutil.copy(turn.audio.path, copy)
        fresh = encoder("audio")
        np.testing.assert_array_equal(extract(fresh, clip, cache).features.values[0], values)
        assert "network" not in vars(fresh)
    other = extract(encoder("audio", layers=(1,)), clip, cache).features.values[0]
    assert not np.array_equal(other, expected[1])


def test_an_interrupted_extraction_keeps_what_it_finished(encoder, turns, tmp_path):
    class Interrupted(ENCODERS["audio"]):
        batch_length = 1  # so that each clip is a pool of its own

        def cut_file(self, path, spans):
            read.append(path)
            if len(read) == 4:
                raise KeyboardInterrupt
            return super().cut_file(path, spans)

    read, cache = [], FeatureCache(tmp_path)
    stopping = Interrupted(encoder("audio").settings, TorchBackend())
    with pytest.raises(KeyboardInterrupt):
        extract(stopping, turns, cache)
    assert extract(stopping, turns, cache).features.present.all()
    assert len(read) == 4 + 2


def test_bfloat16_is_close_and_never_mixed_with_float32(encoder, turns, tmp_path, monkeypatch):
    cache = FeatureCache(tmp_path)
    exact = extract(encoder("text"), turns[:3], cache).features.values
    monkeypatch.delenv("UNIFAST_PRECISION")
    monkeypatch.setattr(torch_backend, "has_bfloat16", lambda _: True)
    np.testing.assert_array_equal(extract(encoder("text"), turns[:3], cache).features.values, exact)
    rounded = extract(encoder("text"), turns, cache).features.values[:3]
    errors = np.linalg.norm(rounded - exact, axis=1) / np.linalg.norm(exact, axis=1)
    assert ((errors > 1e-4) & (errors < 0.02)).all()


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE entries SET value = CAST(zeroblob(length(value)) AS BLOB)",
        "DELETE FROM checksums; UPDATE entries SET value = substr(value, 1, 8) WHERE rowid = 1",
        "DELETE FROM checksums; UPDATE entries SET value = iif(rowid % 2, 7, x'00')",
        None,
    ],
)
def test_a_damaged_cache_is_computed_again(encoder, turns, tmp_path, damage):
    text, cache = encoder("text"), FeatureCache(tmp_path)
    expected = extract(text, turns, cache).features.values
    if damage:
        sqlite3.connect(cache.path).executescript(damage).connection.close()
    else:
        cache.path.write_bytes(b"not a database" * 100)
    np.testing.assert_allclose(extract(text, turns, cache).features.values, expected, atol=1e-5)


@pytest.mark.parametrize("modality", ["text", "audio", "visual"])
def test_a_downloaded_encoder_loads_with_no_network(encoder, modality, monkeypatch):
    encoder(modality).load()
    monkeypatch.setattr(socket, "getaddrinfo", asked := Mock(side_effect=OSError))
    monkeypatch.setattr("huggingface_hub.file_download.get_hf_file_metadata", asked)
    encoder(modality).load()
    asked.assert_not_called()


@pytest.mark.parametrize(
    ("kind", "message"),
    [(errors.GatedRepoError, "gated; accept"), (errors.RevisionNotFoundError, "not the revision")],
)
def test_the_hubs_refusals_are_explained(kind, message):
    with pytest.raises(InputError, match=message), loading("some/model"):
        raise OSError from kind("4xx Client Error", response=Mock(headers={}))
