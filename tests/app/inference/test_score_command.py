import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from unifast import InputError, Scorer, __version__
from unifast.app.cli import app
from unifast.data.corpora import read_corpus

VTT = "WEBVTT\n\n00:00.100 --> 00:01.900\n<v Zoé>- I love it!\n"
CHAT = "Ann: I love it!\nBo: I hate it."


@pytest.fixture
def score(starter, tmp_path, monkeypatch, capsys):
    """Runs the command here, on the loaded starter, and gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def load(*arguments, **keywords):
        run.loads += 1
        return starter

    def run(line):
        app(["score", *line.split()], standalone_mode=False)
        return capsys.readouterr()

    run.loads = 0
    monkeypatch.setattr(Scorer, "load", load)
    return run


@pytest.fixture
def call(file, speech):
    file("calls/call.vtt", VTT)
    return file("calls/call.wav", sound=speech)


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as table:
        return list(csv.DictReader(table))


def test_a_batch_scores_the_good_files_and_names_each_bad_one(score, file, speech, call, caplog):
    file("calls/old/call.vtt", VTT)
    file("calls/empty.wav")
    file("calls/list.csv", f"audio\n{call.parent.parent / 'elsewhere/lost.wav'}")

    with pytest.raises(InputError, match="3 of 5 inputs could not be scored"):
        score(f"{call.parent} lost.mp3 --out all.json --out all.html")

    result = json.loads(Path("all.json").read_text())
    assert {t["conversation"]: (t["id"], t["modalities"]) for t in result["utterances"]} == {
        "call.wav: call": ("call.wav: call-1", ["text", "audio"]),
        "call.vtt: call": ("call.vtt: call-1", ["text"]),
    }
    assert result["failures"][:2] == [
        "empty.wav: the file is empty",
        "lost.mp3: no such file or folder",
    ]
    assert result["failures"][2].endswith("with lost.wav: No such file or directory")
    assert result["notes"] == [f"Not scored: {failure}" for failure in result["failures"]]
    assert "empty.wav: the file is empty" in Path("all.html").read_text()
    assert f"error: {call.parent / 'empty.wav'}: the file is empty" in caplog.messages


def test_the_table_goes_to_standard_output_and_the_notes_to_standard_error(score, file):
    file("in/chat.txt", CHAT)
    file("in/photo.jpg")
    printed = score("in")
    assert [line.split()[:2] for line in printed.out.splitlines()[1:3]] == [
        ["chat-1", "Ann"],
        ["chat-2", "Bo"],
    ]
    note, last = printed.err.splitlines()
    assert note.startswith("note: Skipped")
    assert note.endswith("photo.jpg")
    assert last.startswith("Scored 2 utterances on cpu")


def test_a_file_is_replaced_only_on_request_and_keeps_its_mode(score, call, file):
    (link := Path("link.json")).symlink_to(old := file("old.json", "mine"))
    old.chmod(0o600)
    with pytest.raises(InputError, match=r"link.json: exists.*--overwrite"):
        score("calls --out new.csv --out link.json")
    assert (old.read_text(), Path("new.csv").exists(), score.loads) == ("mine", False, 0)
    score("calls --out link.json --overwrite")
    assert json.loads(old.read_text())["utterances"]
    assert (old.stat().st_mode & 0o777, link.is_symlink()) == (0o600, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("calls --out a.pdf", "must end in one of .json, .csv, .vtt, .rttm, .html"),
        ("calls/call.wav --out calls/call.vtt", "exists"),
        ("calls --out calls/call.vtt --overwrite", "is one of the inputs"),
        ("calls/call.wav --transcript calls/call.vtt --out calls/call.vtt --overwrite", "inputs"),
        ("calls --out a.json --out chat.txt/a.json", "cannot be written"),
        ("calls --out a.json --out calls/../a.json", "named twice"),
        ("calls chat.txt --out a.vtt", "subtitles are for one recording"),
        ("chat.txt --out a.json --out a.vtt", "a.vtt: subtitles need times"),
        ("calls chat.txt --out a.rttm", "a.rttm: RTTM needs times"),
        ("calls --speakers some", "expected auto, none or a count"),
        ("calls --language french", "a code such as en or fr"),
        ("calls --modalities text,smell", "not 'smell'"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(score, call, file, line, message):
    file("chat.txt", CHAT)
    with pytest.raises(InputError, match=message):
        score(line)
    assert (score.loads, Path("calls/call.vtt").read_text(encoding="utf-8")) == (0, VTT)


def test_a_folder_scores_the_same_once_it_holds_the_results(score, call):
    outputs = " ".join(f"--out calls/all.{kind}" for kind in ("csv", "json", "vtt", "html"))
    score(f"calls {outputs}")
    first = rows("calls/all.csv")
    assert (
        "(written by unifast): all.csv, all.json, all.vtt"
        in score(f"calls {outputs} --overwrite").err
    )
    assert rows("calls/all.csv") == first


def test_the_csv_is_a_manifest_of_what_was_scored(score, call):
    score("calls --out results/all.csv")
    assert Path("results/all.csv").read_bytes().startswith(b"\xef\xbb\xbfconversation,")
    (row,) = rows("results/all.csv")
    assert (row["audio"], row["label"], "audio_emotion" in row) == ("../calls/call.wav", "", False)
    (turn,) = read_corpus(Path("results/all.csv")).utterances
    assert (turn.speaker, turn.label) == ("Zoé", None)
    assert (turn.audio.path.resolve(), turn.audio.start, turn.audio.end) == (call, 0.1, 1.9)


def test_each_modality_says_alone_what_it_says_when_it_is_the_only_one(score, call):
    score("calls --by-modality --out both.csv")
    score("calls --modalities audio --out voice.csv")
    (both,), (voice,) = rows("both.csv"), rows("voice.csv")
    assert (both["modalities"], voice["modalities"]) == ("text audio", "audio")
    assert both["audio_p_sad"] == voice["p_sad"] != both["p_sad"]


def test_the_version(capsys):
    app(["--version"], standalone_mode=False)
    assert capsys.readouterr().out == f"unifast {__version__}\n"


def test_scoring_imports_nothing_heavy_until_it_is_needed():
    modules = (
        f"unifast.app.inference.{name}" for name in ("scorer", "outputs.saving", "outputs.terminal")
    )
    check = f"import sys, unifast.app.cli, {', '.join(modules)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert {*loaded} & {"torch", "sklearn", "scipy", "cv2", "av", "jinja2", "pandas"} == set()


def test_a_model_that_cannot_be_had_says_how_to_give_a_folder(unifast, file, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = unifast("score", file("chat.txt", CHAT))
    (message,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert "--encoder text=FOLDER" in message
