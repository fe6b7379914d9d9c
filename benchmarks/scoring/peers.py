"""The peers' side of speed.py, which runs it with their own Python. It imports nothing of ours.

It answers each line of JSON with one, so that both sides stay loaded and can be timed in turn.
"""

import json
import os
import sys
from functools import cache
from pathlib import Path
from time import perf_counter

import numpy as np

THREADS = int(os.environ.get("OMP_NUM_THREADS") or len(os.sched_getaffinity(0)))


@cache
def whisper(name, folder):
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    if not Path(folder).exists():
        TransformersConverter(name, copy_files=["tokenizer.json"]).convert(
            folder, quantization="int8"
        )
    return BatchedInferencePipeline(WhisperModel(folder, compute_type="int8", cpu_threads=THREADS))


@cache
def sentence_encoder(name):
    from onnxruntime import SessionOptions
    from sentence_transformers import SentenceTransformer

    options = SessionOptions()
    options.intra_op_num_threads = THREADS
    return SentenceTransformer(name, backend="onnx", model_kwargs={"session_options": options})


def transcribe(name, folder, samples):
    """It is given decoded sound and the language, which spares it work that we do."""
    options = {"beam_size": 1, "word_timestamps": True, "language": "en"}
    segments, _ = whisper(name, folder).transcribe(np.load(samples), **options)
    return " ".join(segment.text for segment in segments)


def encode(name, texts):
    return len(sentence_encoder(name).encode(texts))


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        job, *arguments = json.loads(line)
        began = perf_counter()
        result = {"transcribe": transcribe, "encode": encode}[job](*arguments)
        print(json.dumps([perf_counter() - began, result]), file=answers, flush=True)
