"""The report as one HTML file that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import StrictUndefined, Template

from unifast.app.reports.plots import figures
from unifast.app.reports.results import Result
from unifast.app.reports.table import Table
from unifast.app.settings import Settings


def render_report(
    title: str,
    tables: Sequence[Table],
    results: Sequence[Result],
    notes: Sequence[str],
    settings: Settings,
) -> str:
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template: Template = Template(source, autoescape=True, undefined=StrictUndefined)
    return template.render(
        title=title,
        tables=[*tables, _what_was_seen(results)],
        figures={name: b64encode(svg).decode() for name, svg in figures(results).items()},
        notes=notes,
        settings=settings.to_yaml(),
    )


def _what_was_seen(results: Sequence[Result]) -> Table:
    records: dict[str, dict[str, object]] = {}
    for result in results:
        records.setdefault(result.condition.name, result.record())
    columns = {
        "visible_train_labels": ("training labels", ",.0f"),
        "visible_validation_labels": ("validation labels", ",.0f"),
        "utterances": ("test utterances", ","),
        "unscored": ("with no modality", ","),
        "absent_share": ("absent test slots", ".1%"),
    }
    return Table(
        "What each condition saw",
        "Visible labels a fold, for the first seed. An utterance with no modality counts as wrong.",
        ["condition", *(heading for heading, _ in columns.values())],
        [
            [name, *(format(record[key], form) for key, (_, form) in columns.items())]
            for name, record in records.items()
        ],
    )
