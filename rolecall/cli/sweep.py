"""`rolecall sweep`."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rolecall.scoring.keys import DEFAULT_KEYS, expand_keys
from rolecall.training.recipe import SUFFIXES, read_recipe
from rolecall_core.errors import RolecallError

from .score_table import JsonOption
from .train import parse_run

logger = logging.getLogger("rolecall")

FULL = "full"


class ListCommand(TyperCommand):
    """Reads `--seeds 1 2` as `--seeds=1 --seeds=2`, and finds the recipe wherever it stands."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        flag = ""
        for argument in args:
            if argument.startswith("-"):
                flag = argument
                spread += [] if flag in ("--seeds", "--ablate") else [flag]
            elif argument.lower().endswith(SUFFIXES) and spread[-1:] != ["--schema"]:
                spread.insert(0, argument)
            else:
                spread.append(f"{flag}={argument}" if flag in ("--seeds", "--ablate") else argument)
        return super().parse_args(ctx, spread)


def sweep(
    context: typer.Context,
    recipe: Annotated[Path, typer.Argument(metavar="RECIPE.yaml", help="The flags of `rolecall train`, as YAML.")],
    seeds: Annotated[list[str] | None, typer.Option("--seeds", help="Such as 1 2 3. By default, the recipe's.")] = None,
    ablate: Annotated[
        list[str] | None,
        typer.Option("--ablate", help="Rows beside the full model: a switch to turn off, FIELD=VALUE[,...], or all."),
    ] = None,
    output_dir: Annotated[
        Path | None, typer.Option("--output-dir", help="Where the runs are kept. By default, sweeps/RECIPE.")
    ] = None,
    split: Annotated[
        str | None, typer.Option("--split", help="The split to score. To choose settings, give validation.")
    ] = None,
    keys: Annotated[
        str | None,
        typer.Option(
            "--keys", help="The table's columns, such as arg_c,raw_arg_c or textee. By default, the recipe's."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Train and score a recipe over seeds and ablations, and print a table. Takes the flags of `rolecall train`."""
    written = read_recipe(recipe)
    columns = expand_keys(keys or written.sweep.keys, prefix="raw_")
    plan = replace(written.sweep, split=split or written.sweep.split, keys=columns)
    folder = output_dir or Path(written.flags.get("output_dir") or Path("sweeps", recipe.stem)).expanduser()
    base = parse_run([str(recipe), *context.args, "--output-dir", str(folder)], context)

    from rolecall.training.flags import parse_settings
    from rolecall.training.run import MODELS
    from rolecall.training.sweep import check_plan, finish_run

    kind = MODELS[base.model]
    variants = {
        name: {**base.settings, **parse_settings(changes, kind.config_class, kind.fixed_settings)}
        for name, changes in _variants(ablate or [], plan.ablations).items()
    }
    for settings in variants.values():
        check_plan(replace(base, settings=settings), plan)
    has_seed = any(flag.partition("=")[0] == "--seed" for flag in context.args)
    chosen = _seeds(seeds or ([] if has_seed else plan.seeds) or [base.arguments.get("seed", 42)])
    results: dict[str, list[dict[str, Any]]] = {name: [] for name in variants}
    for seed in chosen:
        for name, settings in variants.items():
            run = replace(base, settings=settings, arguments={**base.arguments, "seed": seed})
            results[name].append(finish_run(run, f"{name}-seed{seed}", plan))
    rows = [_summarise(name, runs, plan.keys, chosen) for name, runs in results.items()]
    print(json.dumps(rows, indent=2) if as_json else _table(rows))
    expected, scored = written.paper.get("test_events"), rows[0]
    paper = f" The paper's test set has {expected} events." if expected and scored["split"] == "test" else ""
    logger.info("F1 on the %s split: the mean and sample standard deviation over seeds.%s", scored["split"], paper)


def _variants(asked: list[str], all_ablations: list[str]) -> dict[str, list[str]]:
    if "all" in asked and not all_ablations:
        raise RolecallError("The recipe lists no `ablations` under `sweep`. Name each, as in --ablate use_roif.")
    variants: dict[str, list[str]] = {FULL: []}
    for entry in (str(entry) for item in asked for entry in (all_ablations if item == "all" else [item])):
        changes = [change if "=" in change else f"{change}=false" for change in entry.replace(" ", "").split(",")]
        variants[",".join(changes)] = changes
    return variants


def _seeds(given: list[Any]) -> list[int]:
    seeds = [seed for item in given for seed in str(item).replace(",", " ").split()]
    if not seeds or not all(seed.isdecimal() for seed in seeds):
        raise RolecallError(f'The seeds are "{" ".join(seeds)}". Give whole numbers, as in --seeds 1 2 3.')
    return list(dict.fromkeys(map(int, seeds)))


def _summarise(name: str, runs: list[dict[str, Any]], keys: list[str], seeds: list[int]) -> dict[str, Any]:
    scores = {}
    for key in keys or DEFAULT_KEYS:
        if all(key in run["scores"] for run in runs):
            values = [run["scores"][key]["f1"] for run in runs]
            scores[key] = {"mean": fmean(values), "std": stdev(values) if len(values) > 1 else None, "runs": values}
    return {"variant": name, "split": runs[0]["split"], "events": runs[0]["events"], "seeds": seeds, "scores": scores}


def _table(rows: list[dict[str, Any]]) -> str:
    """A Markdown table, which reads as well in a terminal as in a report."""

    def cell(score: dict[str, Any] | None) -> str:
        if score is None:
            return "-"
        return f"{100 * score['mean']:.1f}" + ("" if score["std"] is None else f" ± {100 * score['std']:.1f}")

    keys = list(dict.fromkeys(key for row in rows for key in row["scores"]))
    lines = [["model", *keys, "seeds", "events"]] + [
        [row["variant"], *(cell(row["scores"].get(key)) for key in keys), str(len(row["seeds"])), f"{row['events']:,}"]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths, strict=True))} |" for line in lines)
