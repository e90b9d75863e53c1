"""`--help` shows a command's usual options, and `--help-all` shows every one."""

from __future__ import annotations

from typing import Any

from typer.core import TyperCommand

_FILES = "tag_column labels split"
_SCORING = "match types prediction_map"
_MODEL = "device aggregation llm endpoint"
# In the order of the help. A command that is not listed has few options, and shows them all.
USUAL = {
    "score": f"errors intervals by conventions calibration redaction require {_SCORING} repair "
    f"threshold prediction_column select prediction_select id_field document_field "
    f"{_FILES} format json",
    "run": f"out overwrite split limit {_MODEL} shots price errors by require "
    f"{_SCORING} format json",
    "compare": f"fail_if_worse guard seeds price by {_SCORING} prediction_column {_FILES} "
    "format json",
    "report": f"out overwrite by train no_text {_SCORING} threshold prediction_column {_FILES}",
    "agree": "merge disputes out overwrite match types type_map tag_column labels format json",
    "audit": "top out overwrite model folds epochs device types prediction_column "
    "tag_column labels json",
    "robustness": f"changes names seed out overwrite split limit {_MODEL} {_SCORING} format json",
    "train": "out overwrite validation test seed epochs patience learning_rate batch_size crf "
    "device max_length limit tag_column json",
    "benchmark": "model out dry_run setting seeds train_size keep_models epochs learning_rate "
    "batch_size device llm endpoint shots data_dir limit format json",
    "stats": f"{_FILES} input_format encoding token_column format json",
    "validate": f"{_FILES} input_format encoding token_column scheme json",
    "convert": f"to overwrite scheme repair lossy {_FILES} input_format encoding token_column",
    "patch": f"out overwrite {_FILES} input_format encoding token_column json",
    "transform": "name share seed to overwrite tag_column labels",
    "overlap": f"{_FILES} input_format encoding token_column format json",
    "familiarity": "model k weighting type_map format json",
}


class PlainSwitches:
    def get_params(self, context: Any) -> list[Any]:
        """A switch takes no value, so its help shows no type."""
        parameters: list[Any] = super().get_params(context)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        return parameters


class ShortHelp(PlainSwitches, TyperCommand):
    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        if "--help-all" in arguments:
            context.help_option_names = ["--help", "--help-all"]
        elif self.name in USUAL:
            self._hide_all_but(USUAL[self.name].split())
        return super().parse_args(context, arguments)

    def _hide_all_but(self, usual: list[str]) -> None:
        options: list[Any] = [p for p in self.params if p.param_type_name == "option"]
        for option in options:
            option.hidden = option.name not in usual
            option.rich_help_panel = None  # so few need no headings
        places = {name: place for place, name in enumerate(usual)}
        options.sort(key=lambda option: places.get(option.name, len(usual)))
        self.params = [p for p in self.params if p not in options] + options
        self.epilog = f"--help-all shows {sum(option.hidden for option in options)} more options."
