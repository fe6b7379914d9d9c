"""The model that ships in the package, and the manifests that train it. See docs/starter.md."""

from pathlib import Path

STARTER = Path(__file__).parent / "model"
SAMPLE_RECORDING = Path(__file__).parent / "sample" / "moving-day.opus"
SAMPLE_TRANSCRIPT = SAMPLE_RECORDING.with_suffix(".vtt")
