"""`--help` is short, and `--help-all` is whole."""

import pytest
import typer

from spanscore.cli.help import USUAL
from spanscore.cli.main import build_app


def commands():
    found = [("", typer.main.get_command(build_app()))]
    for words, command in found:
        inner = getattr(command, "commands", {})
        found += [(f"{words} {word}".strip(), inner[word]) for word in inner]
    return {words: command for words, command in found if not hasattr(command, "commands")}


COMMANDS = commands()


@pytest.fixture(autouse=True)
def usual_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


@pytest.mark.parametrize("words", COMMANDS)
def test_help_is_short_and_opens_with_examples(cli, words):
    text = cli(*words.split(), "--help").out
    assert len(text.splitlines()) <= 66, "List the command's usual options in cli/help.py."
    assert 2 <= text.partition("╭")[0].count(f"spanscore {words}") - 1 <= 3
    assert "<bool>" not in text


@pytest.mark.parametrize("words", COMMANDS)
def test_help_all_has_every_flag_and_help_counts_those_that_it_leaves_out(cli, words, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    options = [p for p in COMMANDS[words].params if p.param_type_name == "option"]

    def left_out(text):
        first_words = {line.strip("│* ").partition(" ")[0] for line in text.splitlines()}
        return [option.name for option in options if option.opts[0] not in first_words]

    assert left_out(cli(*words.split(), "--help-all").out) == []
    short = cli(*words.split(), "--help").out
    assert not any(option.required for option in options if option.name in left_out(short))
    if left_out(short):
        assert f"--help-all shows {len(left_out(short))} more options" in short


def test_the_usual_options_exist():
    by_name = {command.name: command for command in COMMANDS.values()}
    for name, usual in USUAL.items():
        assert set(usual.split()) <= {parameter.name for parameter in by_name[name].params}, name


def test_a_flag_that_help_leaves_out_works(cli):
    assert "--macro-over" not in cli("score", "--help").out
    cli("data", "convert", "demo", "demo.conll")
    outcome = cli("score", "demo", "demo.conll", "--macro-over", "references", "--json")
    assert "macro_over:references" in outcome.json["signature"]
