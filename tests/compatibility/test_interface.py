"""What programs call and what users stored must work in every later release."""

import dataclasses
import inspect
import json
import shutil
from pathlib import Path

import pytest
import typer
from support.samples import ROOT, read_json_lines, write

import spanscore
from spanscore.cli.main import build_app
from spanscore.hf.metric_results import METRICS

FIXTURES = ROOT / "tests/fixtures"


def interface():
    """Every public name, with its arguments, attributes, flags or keys."""
    found = {"run options": list(spanscore.run.options)}
    for module in (spanscore, spanscore.seqeval):
        for name in module.__all__:
            item = getattr(module, name)
            if inspect.isfunction(item):
                parameters = inspect.signature(item).parameters.values()
                members = [
                    f"{p.name}{'' if p.default is p.empty else f'={p.default!r}'}{f' at {n}' * (p.kind < p.VAR_POSITIONAL)}"
                    for n, p in enumerate(parameters)
                    if p.kind != p.VAR_KEYWORD
                ]
            else:
                ours = [
                    c for c in getattr(item, "__mro__", ()) if c.__module__.startswith("spanscore")
                ]
                members = [member for own in ours for member in vars(own)]
                members += (
                    [f.name for f in dataclasses.fields(item)]
                    if dataclasses.is_dataclass(item)
                    else []
                )
            found[f"{module.__name__}.{name}"] = [
                m for m in members if not m.startswith("_") and m != "tables"
            ]
    commands = [("spanscore", typer.main.get_command(build_app()))]
    for name, command in commands:
        commands += [
            (f"{name} {own}", sub) for own, sub in getattr(command, "commands", {}).items()
        ]
        found[name] = [flag for p in command.params for flag in (*p.opts, *p.secondary_opts)]
    for name, definition in METRICS.items():
        example = json.loads((ROOT / "metrics" / name / "examples.json").read_text("utf-8"))[0]
        keys = [
            key
            for key, value in definition.compute(
                definition.parse(example.pop("options", {})), **example
            ).items()
            if not isinstance(value, dict)
        ]
        found[f"metric {name}"] = [
            *definition.inputs,
            *definition.options,
            *(f"-> {key}" for key in keys),
        ]
    return {name: sorted(set(members)) for name, members in found.items()}


def test_the_released_interface_is_still_there():
    """At a release, `python tests/compatibility/test_interface.py` adds what is new to the fixture."""
    found = interface()
    for name, members in json.loads((FIXTURES / "interface.json").read_text()).items():
        assert set(members) <= set(found[name]), name


@pytest.mark.parametrize("name", ["run", "llm-run", "benchmark/demo/direct/seed-1"])
def test_run_folders_of_format_1(cli, name):
    folder = FIXTURES / "format-1" / name
    stored, run = json.loads((folder / "result.json").read_text()), spanscore.load_run(folder)
    for key in ("main", "micro", "macro", "per_type", "repairs"):
        assert run.to_dict()[key] == stored[key]
    assert (
        run.scores.signature.partition("|version")[0]
        == stored["signature"].partition("|version")[0]
    )
    assert run.record == stored["run"]
    cli("report", folder, "--out", "report.html", "--resamples", 20)
    assert "Kowalczyk" in Path("report.html").read_text("utf-8")


def test_a_benchmark_folder_and_a_model_of_format_1(cli, monkeypatch):
    shutil.copytree(FIXTURES / "format-1", "stored")
    monkeypatch.chdir("stored")
    stored = json.loads(Path("benchmark/summary.json").read_text())
    flags = [
        "--seeds",
        2,
        "--epochs",
        40,
        "--patience",
        0,
        "--learning-rate",
        0.01,
        "--limit",
        12,
        "--crf",
        "--json",
    ]
    outcome = cli("benchmark", "demo", "--model", "model", "--out", "benchmark", *flags)
    assert (outcome.json, "epoch" in outcome.err) == (stored, False)
    cli("run", "model", "demo", "--limit", 12, "--out", "again")
    rows = read_json_lines("again/predictions.jsonl")
    for row in rows:  # format 1 has gained these optional keys
        del row["confidences"], row["reference_probabilities"]
        assert all(0 < span.pop("confidence") <= 1 for span in row["spans"])
    assert rows == read_json_lines("model/run/predictions.jsonl")


def test_a_later_format_is_refused(cli):
    shutil.copytree(FIXTURES / "format-1/run", "run")
    Path("run/result.json").write_text('{"format": 2}')
    assert "Upgrade" in cli("score", "run", status=2).err


def test_cells_are_named_and_missing_ones_are_noticed(cli):
    folder = shutil.copytree(ROOT / "tests/fixtures/format-1/benchmark", Path("benchmark"))
    whole = cli("score", folder)
    assert ("direct, seed 2" in whole.out, "unfinished" in whole.err) == (True, False)
    shutil.rmtree(folder / "demo/direct/seed-2")
    write(folder / "summary.json", '{"format": 1, "complete": false}')
    outcome = cli("score", folder, "--json")
    assert (outcome.json["setting"], outcome.json["seed"]) == ("direct", 1)
    assert "unfinished benchmark" in outcome.err
    assert "unfinished benchmark" in cli("report", folder, "--out", "report.html").err


if __name__ == "__main__":
    test_the_released_interface_is_still_there()
    rows = (f"  {json.dumps(name)}: {json.dumps(own)}" for name, own in interface().items())
    (FIXTURES / "interface.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")
