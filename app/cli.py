"""The command line."""

import atexit
import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

from unifast import __version__
from unifast.app.commands.ablate import ablate
from unifast.app.commands.analyze import analyze
from unifast.app.commands.demo import demo
from unifast.app.commands.evaluate import evaluate
from unifast.app.commands.export import export
from unifast.app.commands.score import score
from unifast.app.commands.serve import serve
from unifast.app.commands.train import train
from unifast.data.errors import InputError

app = typer.Typer(
    help="Recognise emotions in conversations from words, voice and face.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (demo, train, evaluate, ablate, score, export, serve):
    app.command()(command)
app.add_typer(analyze, name="analyze")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"unifast {__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


class _AboveProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(self.format(record), file=sys.stderr)


def main() -> None:
    # OpenMP's busy waiting is ruinous as soon as two programs share the cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # The collector would walk torch's and transformers' objects again and again as they load.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a locale may lack some users' letters
    log = logging.getLogger("unifast")
    log.addHandler(_AboveProgressBars() if sys.stderr.isatty() else logging.StreamHandler())
    log.propagate = False  # a library may give the root a handler of its own
    log.setLevel(logging.INFO)
    try:
        app()
    except InputError as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: out of memory; use a smaller input or a larger machine")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")
