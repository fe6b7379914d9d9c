import os

# Before torch loads: the suite runs in two processes, which must not fight over the cores.
os.environ["OMP_NUM_THREADS"] = "1"
# Toy models need no ONNX graphs, and training is compared with scoring down to rounding.
os.environ["UNIFAST_RUNTIME"] = "torch"
os.environ["UNIFAST_PRECISION"] = "float32"
os.environ.pop("UNIFAST_SPEAKER_MODEL", None)

import csv
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock

from unifast.app.settings import load_settings
from unifast.data.synthetic import build_corpus

SMALLEST_ENCODERS = {
    "encoders.text.name": "sentence-transformers/all-MiniLM-L6-v2",
    "encoders.audio.name": "openai/whisper-tiny",
    "encoders.visual.layers": [2],
    "encoders.visual.frames": 2,
    "encoders.visual.size": 56,
}
QUICK_TRAINING = {
    "fusion.width": 32,
    "training.epochs": 6,
    "training.batch_size": 32,
    "training.learning_rate": 0.005,
    "training.device": "cpu",
}


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, build)` builds a folder one time for all the test processes."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def folder(name, build):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                build(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_cache(once):
    os.environ["UNIFAST_CACHE"] = str(once("cache", Path.mkdir))


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("UNIFAST_TEST_DATA"):
        pytest.skip("UNIFAST_TEST_DATA does not name the folder of real data")
    return Path(os.environ["UNIFAST_TEST_DATA"])


@pytest.fixture(scope="session")
def speaker_network(once):
    """The file that docs/speakers.md makes for tests."""
    if not find_spec("senko"):
        pytest.skip("needs `pip install --no-deps senko==0.2.2`")
    script = Path(__file__).parents[1] / "benchmarks/speakers/network.py"
    return once("speakers.onnx", runpy.run_path(str(script))["make_network"])


@pytest.fixture(scope="session")
def quick():
    """Settings with the smallest real encoders and a short training."""
    return load_settings("default").changed(SMALLEST_ENCODERS | QUICK_TRAINING)


@pytest.fixture(scope="session")
def synthetic(once):
    """The demo's corpus. Read it only."""
    return once("synthetic", build_corpus)


@pytest.fixture(scope="session")
def trained(once, synthetic, quick):
    """A finished run on all three modalities of the synthetic corpus. Read it only."""
    from unifast.app.training import train

    return once("trained", lambda run: train(synthetic, run, quick))


@pytest.fixture(scope="session")
def unifast():
    """Run the command line in a process of its own."""

    def run(*arguments):
        command = [sys.executable, "-m", "unifast", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=280)

    return run


@pytest.fixture
def write_manifest(tmp_path):
    def write(rows, name="manifest.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
            writer.writeheader()
            writer.writerows(rows)
        return tmp_path / name

    return write


@pytest.fixture
def toy(tmp_path, write_manifest):
    """A learnable manifest with ready-made audio and visual features, which needs no encoder."""

    class Toy:
        def __init__(self):
            random = np.random.default_rng(0)
            self.names = ["calm", "cross", "glad"]
            label = random.integers(3, size=200)
            splits = ["train"] * 12 + ["validation"] * 4 + ["test"] * 4
            self.rows = [
                {
                    "conversation": f"c{row // 10}",
                    "id": f"u{row}",
                    "speaker": f"s{row // 40}{'ab'[row % 2]}",
                    "label": self.names[label[row]],
                    "split": splits[row // 10],
                }
                for row in range(200)
            ]
            self.values = {
                name: 1.5 * random.normal(size=(3, width))[label] + random.normal(size=(200, width))
                for name, width in (("audio", 12), ("visual", 7))
            }

        def write(self):
            """The manifest and its feature files, as they stand now."""
            files = {name: tmp_path / f"{name}.npz" for name in self.values}
            for name, file in files.items():
                np.savez(file, ids=[f"u{row}" for row in range(200)], values=self.values[name])
            return write_manifest(self.rows), files

        def train(self, settings, name="run", **options):
            from unifast.app.training import train

            manifest, files = self.write()
            train(manifest, tmp_path / name, settings, files, **options)
            return tmp_path / name

    return Toy()


@pytest.fixture(scope="session")
def exported(once, trained):
    """`trained` as ONNX, with the smallest Whisper. Read it only."""
    from unifast.app.export.run import export

    return once("exported", lambda out: export(trained, out, whisper="openai/whisper-tiny"))
