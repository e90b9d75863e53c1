"""What programs call must work in every later release.

At a release, `python tests/compatibility/test_interface.py` pins its interface.
"""

import dataclasses
import inspect
import json
import pkgutil
from pathlib import Path

import pytest
import typer

import spanscore
from spanscore.cli.main import build_app
from spanscore.hf.metric_results import METRICS

ROOT = Path(__file__).parents[2]
INTERFACES = ROOT / "tests/fixtures/interfaces"
IMPORTED_BY_SCRIPTS = [
    "cli.main:main",
    "cli.export:export_parquet",
    "hf.builder:CorpusBuilder",
    "hf.metric:Metric",
    "report.space:build_space",
    "report.space:launch",
]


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
                members = [member for base in ours for member in vars(base)]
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
            (f"{name} {word}", sub) for word, sub in getattr(command, "commands", {}).items()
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


@pytest.mark.parametrize("pinned", sorted(INTERFACES.iterdir()), ids=lambda path: path.stem)
def test_the_released_interface_is_still_there(pinned):
    found = interface()
    for name, members in json.loads(pinned.read_text()).items():
        assert set(members) <= set(found[name]), name


@pytest.mark.parametrize("name", IMPORTED_BY_SCRIPTS)
def test_what_copies_of_our_scripts_import_is_still_there(name):
    assert callable(pkgutil.resolve_name(f"spanscore.{name}"))


if __name__ == "__main__":
    rows = (f"  {json.dumps(name)}: {json.dumps(found)}" for name, found in interface().items())
    (INTERFACES / f"{spanscore.__version__}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")
