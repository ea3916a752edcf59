"""`fortnight train [PART...]`."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

import click

from fortnight.options import json_option
from fortnight.printing import print_table
from fortnight.schemas.errors import FortnightError

if TYPE_CHECKING:
    from fortnight.models.research.data.labelled import Labelled
    from fortnight.models.tagger.model import TaggerModel

Figures = dict[str, float]


class Job(NamedTuple):
    """The command's options."""

    data_dir: Path | None
    labelled: Path | None
    out: Path | None
    seed: int
    as_json: bool
    afresh: bool = False

    @property
    def data(self) -> Path:
        if not self.data_dir:
            raise click.UsageError("Name the folder of public data sets with --data.")
        return self.data_dir


def _emotions(job: Job) -> Figures:
    from fortnight.models.research.emotions import train

    return train(job.data / "goemotions")


def _severity(job: Job) -> Figures:
    from fortnight.models.research.severity import train

    return train(job.data / "dsd")


def _phq9(job: Job) -> Figures:
    from fortnight.models.research.phq9 import train_forest

    return train_forest(job.data / "nhanes", seed=job.seed)


def _tagger(job: Job) -> Figures:
    from fortnight.models.research.data.sentences import hard_cases
    from fortnight.models.research.tagger.corpus import gather
    from fortnight.models.research.tagger.run import train_tagger
    from fortnight.processors.text.cleaning import clean

    def train(start: "TaggerModel", own: "list[Labelled]", folder: Path) -> None:
        corpus = gather(job.data_dir if job.out else job.data, clean, job.seed)
        train_tagger(start, corpus, own, folder, job.seed)

    return _retrained(job, "tagger_weights", train, hard_cases("dev"))


def _languages(job: Job) -> Figures:
    from fortnight.models.research.languages.evaluation import hard_cases
    from fortnight.models.research.languages.run import train_languages
    from fortnight.processors.text.cleaning import clean

    def train(start: "TaggerModel", own: "list[Labelled]", folder: Path) -> None:
        data = job.data_dir if job.out else job.data
        train_languages(start, data, own, clean, folder, job.seed, job.afresh)

    return _retrained(job, "multilingual_weights", train, hard_cases("dev"))


def _retrained(
    job: Job,
    setting: str,
    train: "Callable[[TaggerModel, list[Labelled], Path], None]",
    regression_set: "list[Labelled]",
) -> Figures:
    """`setting` names the folder of weights to go on from."""
    from fortnight.models.research.evaluation.own_file import own_examples
    from fortnight.models.research.evaluation.regression import barely_paged, before_and_after
    from fortnight.models.tagger.model import TaggerModel
    from fortnight.processors.text.analyser import TextAnalyser, TextSettings
    from fortnight.processors.text.cleaning import clean
    from fortnight.settings import load

    def cleaned(items: "list[Labelled]") -> "list[Labelled]":
        return [replace(item, text=clean(item.text)) for item in items]

    own = own_examples(job.labelled) if job.labelled else []
    start, out = getattr(load(TextSettings), setting), job.out or getattr(TextSettings(), setting)
    out.mkdir(parents=True, exist_ok=True)
    model, before = TaggerModel(start), TextAnalyser(TextSettings(**{setting: start}))
    taught = cleaned(own) + barely_paged(before, model, cleaned(regression_set)) if own else []
    with TemporaryDirectory(dir=out) as folder:
        train(model, taught, Path(folder))
        after = TextAnalyser(TextSettings(**{setting: folder}))
        comparison = before_and_after(before, after, regression_set, own)
        if not job.as_json:
            print_table(["measure", "cases", "before", "after"], comparison.rows, "")
        comparison.refuse_a_lost_crisis()
        for file in Path(folder).iterdir():
            file.replace(out / file.name)
    if job.out:
        click.echo(
            f"To use these weights, set FORTNIGHT_{setting.upper()}={out.resolve()}", err=True
        )
    return comparison.figures


def _word_frequencies(job: Job) -> Figures:
    from fortnight.models.research.languages.frequencies import build_frequencies

    return {"entries": build_frequencies()}


def _risk(job: Job) -> Figures:
    from fortnight.models.research.risk.training import train_risk
    from fortnight.processors.standing import window_inputs
    from fortnight.processors.text.analyser import TextAnalyser

    return train_risk(job.data, TextAnalyser().analyse, window_inputs, job.seed)


# Each part may learn from those before it.
PARTS: dict[str, Callable[[Job], Figures]] = {
    "emotions": _emotions,
    "severity": _severity,
    "phq9": _phq9,
    "tagger": _tagger,
    "word-frequencies": _word_frequencies,
    "languages": _languages,
    "risk": _risk,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of public data sets.",
)
@click.option(
    "--labelled",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your own labelled texts for the tagger to learn, in a form that `evaluate` reads.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the tagger's new weights.  [default with --labelled: fortnight-tagger]",
)
@click.option("--afresh", is_flag=True, help="Start `languages` from the pretrained model.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@json_option
def command(
    parts: tuple[str, ...],
    data: Path | None,
    labelled: Path | None,
    out: Path | None,
    afresh: bool,
    seed: int,
    as_json: bool,
) -> None:
    """Train the named models, or all of them, in place of the shipped ones.

    The tagger goes on from the weights in use, in a few minutes on a CPU. It needs the `training`
    extra. With --out it can do without --data, but forgets more. Weights that lose a crisis of
    the regression set are refused. `languages` is the tagger for the other languages.
    """
    if labelled or out:
        parts = parts or ("tagger",)
        if parts not in (("tagger",), ("languages",)):
            raise click.UsageError("--labelled and --out are only for the tagger, or `languages`.")
        out = out or Path(f"fortnight-{parts[0]}")
    job = Job(data, labelled, out, seed, as_json, afresh)
    for name in (name for name in PARTS if name in parts or not parts):
        click.echo(f"Training {name}", err=True)
        try:
            figures = PARTS[name](job)
        except ModuleNotFoundError as error:
            raise FortnightError(
                f"Training {name} needs {error.name}. "
                "Run `pip install '.[training]'` in Fortnight's folder."
            ) from error
        except OSError as error:
            raise FortnightError(f"Training {name} stopped: {error}") from error
        if as_json:
            click.echo(json.dumps({"part": name, **figures}))
        else:
            click.echo(f"{name}: " + ", ".join(f"{k} {v:.6g}" for k, v in figures.items()))
