"""All settings of a run, from a shipped or own YAML file and `--set` overrides."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import Field, field_validator

from unifast import configs
from unifast.data.corpora import read_corpus, recognise
from unifast.data.errors import InputError, read_text
from unifast.data.joining import Paths, as_paths
from unifast.data.settings import DataSettings, Rate, Section, Seed, SimulationSettings
from unifast.models.encoders.settings import Encoders
from unifast.models.fusion.heads import completed_if_shipped, switched
from unifast.models.fusion.settings import FusionSettings
from unifast.models.settings import (
    AdaptingSettings,
    ObjectiveSettings,
    TrainingSettings,
    TuningSettings,
)

CONFIGS = Path(configs.__file__).parent
_CONFIG_OF_CORPUS = {"iemocap": "iemocap", "meld": "meld", "ravdess": "clips", "cremad": "clips"}


class Settings(Section):
    seed: Seed = 0
    unsure_below: Rate = 0.0
    data: DataSettings = DataSettings()
    simulate: SimulationSettings = SimulationSettings()
    encoders: Encoders = Encoders()
    tuning: TuningSettings = TuningSettings()
    fusion: FusionSettings = Field(default=FusionSettings(), validate_default=True)
    objective: ObjectiveSettings = ObjectiveSettings()
    training: TrainingSettings = TrainingSettings()
    adapting: AdaptingSettings = AdaptingSettings()

    @field_validator("fusion")
    @classmethod
    def _with_the_heads_defaults(cls, fusion: FusionSettings) -> FusionSettings:
        return completed_if_shipped(fusion)

    def changed(self, changes: Mapping[str, Any], place: str = "--set") -> Self:
        """A copy with new values under dotted keys. A mapping changes only the keys it has."""
        nested: dict[str, Any] = {}
        for key, value in changes.items():
            for part in reversed(key.split(".")):
                value = {part: value}
            nested = _merged(nested, value)
        content = self.model_dump()
        if isinstance(fusion := nested.get("fusion"), dict) and "name" in fusion:
            content["fusion"] = switched(self.fusion, fusion["name"]).model_dump()
        content = _merged(content, nested)
        return self.of(content, place)

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)


def load_settings(config: str | Path, overrides: Iterable[str] = ()) -> Settings:
    """`config` is a shipped name or a file; each override is `key=value`, the value in YAML."""
    path = shipped_or_own(config, CONFIGS, "config")
    settings = Settings.of(parse_yaml(read_text(path), str(path)) or {}, str(path))
    return settings.changed(parse_overrides(overrides))


def settings_for(data: Paths, config: str | Path | None, overrides: Iterable[str]) -> Settings:
    """With no `config`, corpora that have one shipped config between them get that."""
    if config is None:
        readers = {path: recognise(path) for path in as_paths(data)}
        config, *others = {
            config_for(read_corpus(path).name if reader == "community" else reader)
            for path, reader in readers.items()
        }
        config = "default" if others else config
    return load_settings(config, overrides)


def parse_overrides(overrides: Iterable[str]) -> dict[str, Any]:
    changes = {}
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals:
            raise InputError(f"--set {override}: expected KEY=VALUE")
        changes[key.strip()] = parse_yaml(value, f"--set {override}")
    return changes


def config_for(corpus: str) -> str:
    return _CONFIG_OF_CORPUS.get(corpus, "default")


def shipped_or_own(name: str | Path, folder: Path, kind: str) -> Path:
    shipped = {file.stem: file for file in sorted(folder.glob("*.yaml"))}
    path = shipped.get(str(name), Path(name))
    if not path.is_file():
        raise InputError(f"{name}: neither a file nor a shipped {kind} ({', '.join(shipped)})")
    return path


def parse_yaml(text: str, place: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{place}{line}: not valid YAML ({problem})") from error


class _Loader(yaml.SafeLoader):
    """PyYAML would let a repeated key drop the first in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"{key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def _merged(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}
