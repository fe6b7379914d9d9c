import pytest

from unifast import InputError
from unifast.app.settings import CONFIGS, Settings, load_settings, settings_for


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_shipped_config_reads_back_from_a_run(path, tmp_path):
    settings = load_settings(path.stem)
    (tmp_path / "settings.yaml").write_text(settings.to_yaml())
    assert load_settings(tmp_path / "settings.yaml") == settings


def test_the_default_config_is_the_defaults():
    assert load_settings("default") == Settings()


def test_a_recognised_corpus_gets_its_config(synthetic, write_manifest):
    assert settings_for(synthetic, None, []) == load_settings("iemocap")
    assert settings_for(write_manifest([{"text": "a"}]), None, []) == Settings()


def test_overrides_are_yaml():
    settings = load_settings("default", ["data.modalities=[text]", "training.learning_rate=1e-4"])
    assert (settings.data.modalities, settings.training.learning_rate) == (("text",), 1e-4)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("objective.wieght=1", "unknown setting 'objective.wieght'; did you mean 'objective.weig"),
        ("simulate.hidden_labels=80", "simulate.hidden_labels: .*less than or equal to 1, not 80"),
        ("data.modalities=text", r"data.modalities: .*a list, as \[a, b\]"),
        ("seed", "expected KEY=VALUE"),
        ("training={heads: 2, heads: 3}", "'heads' is given twice"),
        ("seed=[", "not valid YAML"),
        ("seed=!!python/name:os.getcwd", "not valid YAML"),
    ],
)
def test_mistakes_name_the_key(override, message):
    with pytest.raises(InputError, match=message):
        load_settings("default", [override])
