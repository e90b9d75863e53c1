"""The flags that commands share. A command gets those that were set as one mapping, `given`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from spanscore.errors import InputError, choose, quoted
from spanscore.formats.reading import OFFSETS
from spanscore.formats.records.json_values import parse_json, read_json_object

Given = dict[str, Any]


@dataclass(frozen=True)
class Flag:
    name: str
    kind: Any
    help: str
    metavar: str | None = None
    convert: Callable[[Any], Any] | None = None
    spelling: str | None = None


@dataclass(frozen=True)
class Group:
    title: str
    flags: Sequence[Flag]

    def only(self, *names: str) -> Group:
        return Group(self.title, [flag for flag in self.flags if flag.name in names])

    def without(self, *names: str) -> Group:
        return Group(self.title, [flag for flag in self.flags if flag.name not in names])


def with_flags(*groups: Group) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Typer reads a signature, so this writes the groups' flags into the command's."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        flags = {flag.name: (flag, group.title) for group in groups for flag in group.flags}
        # Not get_type_hints: Python 3.10's hides Typer's annotations inside an Optional.
        own = inspect.signature(function, eval_str=True).parameters.values()
        parameters = [parameter for parameter in own if parameter.name != "given"]
        parameters += [_parameter(flag, title) for flag, title in flags.values()]

        def command(**arguments: Any) -> None:
            given = {}
            for name, (flag, _) in flags.items():
                if (value := arguments.pop(name)) is not None and value != []:
                    given[name] = flag.convert(value) if flag.convert else value
            function(**arguments, given=given)

        command.__name__, command.__doc__ = function.__name__, function.__doc__
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return decorate


def _parameter(flag: Flag, title: str) -> inspect.Parameter:
    spelling = flag.spelling or "--" + flag.name.replace("_", "-")
    option = typer.Option(
        spelling, help=flag.help, metavar=flag.metavar, rich_help_panel=title, show_default=False
    )
    annotation: Any = Annotated[flag.kind | None, option]
    return inspect.Parameter(
        flag.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def names(values: Sequence[str]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def _json_mapping(value: str) -> Any:
    if value.lstrip().startswith("{"):
        return parse_json(value, "The JSON argument")
    return read_json_object(Path(value)) if value.endswith(".json") else None


def _type_map(values: Sequence[str]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for value in values:
        if (parsed := _json_mapping(value)) is not None:
            mapping |= parsed
            continue
        for pair in names([value]):
            old, equals, new = map(str.strip, pair.partition("="))
            if not (old and equals):
                raise InputError(
                    f"{quoted(pair)} is not a renaming. Write PER=person, or MISC= to drop a type."
                )
            mapping[old] = None if new in ("", "None", "none", "null", "O") else new
    return mapping


def _labels(value: str) -> Any:
    if value.lstrip().startswith("["):
        return parse_json(value, "--labels")
    mapping = _json_mapping(value)
    return names([value]) if mapping is None else mapping.get("id2label", mapping)


def _ignore(values: Sequence[str]) -> list[int | str]:
    return [int(value) if value.removeprefix("-").isdecimal() else value for value in values]


def _offsets(value: str) -> str:
    return choose("offsets", value, OFFSETS)


def _taxonomy(value: str) -> Any:
    return value if (mapping := _json_mapping(value)) is None else mapping


_LIST = list[str]
DATA = Group(
    "Dataset",
    [
        Flag("split", str, "train, validation (or dev) or test. Default: test, if public."),
        Flag("data_dir", Path, "The dataset's local folder. Default: $SPANSCORE_DATA/NAME.", "DIR"),
        Flag("limit", int, "Use only the first N sentences.", "N"),
        Flag("ontology", str, "openner: full (default) or core."),
        Flag("level", str, "With a taxonomy: fine (default) or coarse."),
        Flag(
            "partition",
            str,
            "ace2005: lu-roth (default), miwa-bansal, none, or a folder of id lists.",
        ),
        Flag("mentions", str, "ace2005: outermost (default) or all."),
        Flag("boundary", str, "ace2005: extent (default) or head."),
        Flag("kinds", _LIST, "ace2005: any of NAM,NOM,PRO. Default: all.", "LIST", names),
    ],
)
FILES = Group(
    "Files",
    [
        Flag("encoding", str, "The encoding of files that are not Unicode, such as cp1252."),
        Flag(
            "token_column",
            str,
            "The column or field of the tokens: a name, or a number from 1.",
            "COLUMN",
        ),
        Flag("tag_column", str, "The column or field of the reference tags or spans.", "COLUMN"),
        Flag("sentence_column", str, "The column of sentence ids.", "COLUMN"),
        Flag("header", bool, "The first row is a header, whatever its names."),
        Flag("offsets", str, "What JSON spans count: tokens, inclusive (tokens) or characters."),
        Flag("cover_gaps", bool, "Read a discontinuous brat mention from its start to its end."),
        Flag("labels", str, "Names for ids: O,B-PER,I-PER or a config.json.", "LIST", _labels),
    ],
)
PREDICTION_FILES = Group(
    "Files",
    [
        Flag("prediction_offsets", str, "As --offsets, for the predictions.", None, _offsets),
        Flag("prediction_column", str, "The column or field of the predictions.", "COLUMN"),
        Flag("prediction_token_column", str, "The column of the predictions' tokens.", "COLUMN"),
        Flag(
            "allow_different_tokens", bool, "Accept predictions whose tokens are spelt differently."
        ),
    ],
)
SCORING = Group(
    "Scoring",
    [
        Flag("protocol", str, "Score as this benchmark does, or none. Default: the dataset's."),
        Flag(
            "taxonomy",
            str,
            "multiconer2, fewnerd, or a JSON file of fine to coarse types.",
            None,
            _taxonomy,
        ),
        Flag(
            "scheme",
            str,
            "auto (default), IOB2, IOB1, IOE1, IOE2, IOBES, BILOU, BMES, IO or plain.",
        ),
        Flag("scheme_references", str, "The references' scheme, where it differs."),
        Flag("suffix", bool, "Tags are written PER-B."),
        Flag("repair", str, "For ill-formed predictions: conlleval (default), discard or error."),
        Flag("repair_references", str, "The same for references."),
        Flag("ignore", _LIST, "Leave out positions with this reference tag or id.", "TAG", _ignore),
        Flag("match", str, "exact (default), boundary, overlap or partial."),
        Flag(
            "prediction_map",
            _LIST,
            "Rename predicted types: PER=person,MISC= or JSON.",
            "MAP",
            _type_map,
        ),
        Flag("type_map", _LIST, "Then rename types on both sides.", "MAP", _type_map),
        Flag("types", _LIST, "Score only these types.", "LIST", names),
        Flag("exclude_types", _LIST, "Leave out these types.", "LIST", names),
        Flag("macro_over", str, "The types of the macro average: union (default) or references."),
        Flag("zero_division", float, "The value of an undefined ratio. Default: 0."),
    ],
)
GENERATED = Group(
    "Generated text",
    [
        Flag("output_format", str, "How mentions are written: markup (default), xml or json."),
        Flag(
            "unaligned",
            str,
            "Mentions that are not in the sentence: penalize (default) or discard.",
        ),
        Flag("unknown_types", str, "Types that the data lacks: penalize (default) or discard."),
        Flag(
            "known_types",
            _LIST,
            "The types that are not unknown. Default: the data's.",
            "LIST",
            names,
        ),
    ],
)
ANALYSIS = Group(
    "Analysis",
    [
        Flag("intervals", bool, "Show an interval for every score, not only the main one."),
        Flag("errors", bool, "Show kinds of error, the confusion matrix and frequent errors."),
        Flag(
            "train", str, "Training data, for seen and unseen scores and prompt examples.", "DATA"
        ),
        Flag("conventions", bool, "Show the score under each convention that papers use."),
        Flag("cross_check", bool, "Recompute the score with seqeval, and show both."),
        Flag(
            "resamples",
            int,
            "Default: 1,000, or 10,000 in compare. With 0, run and score skip it.",
            "N",
        ),
        Flag("seed", int, "The seed of everything random."),
    ],
)
OUTPUT = Group(
    "Output",
    [
        Flag(
            "format",
            str,
            "table (default), markdown, latex, csv, json; for scores also conlleval, model-index.",
        ),
        Flag("json", bool, "The same as --format json."),
    ],
)
MODEL = Group(
    "Model",
    [
        Flag("revision", str, "A branch, tag or commit of the model."),
        Flag("device", str, "cpu, cuda or mps. Default: the best one present."),
        Flag("dtype", str, "float32 (default), float16 or bfloat16."),
        Flag("trust_remote_code", bool, "Run the Python code that comes with the model."),
        Flag("max_length", int, "Subwords per window. Default: the model's limit.", "N"),
        Flag("batch_tokens", int, "Subwords per batch when tagging.", "N"),
        Flag("feed", str, "For character-level data: text (default) or characters."),
    ],
)
LLM = Group(
    "Language model",
    [
        Flag("llm", bool, "Prompt a local chat model."),
        Flag("endpoint", str, "Prompt the model on an OpenAI-compatible server.", "URL"),
        Flag("prompt", Path, "A Jinja template to use as the prompt.", "FILE"),
        Flag("shots", int, "Examples from the training split. Default: 0.", "N"),
        Flag("max_new_tokens", int, "The longest answer.", "N"),
        Flag("batch_size", int, "Prompts per batch of a local model. Default: 16.", "N"),
        Flag(
            "api_key_env", str, "The variable that holds the key. Default: OPENAI_API_KEY.", "NAME"
        ),
        Flag("concurrency", int, "Requests at a time. Default: 8.", "N"),
        Flag("timeout", float, "Seconds per request. Default: 120."),
        Flag("retries", int, "Further attempts per request. Default: 4.", "N"),
        Flag("temperature", float, "For a server that refuses the default, 0."),
    ],
)
RECIPE = Group(
    "Training (the defaults are the benchmark's)",
    [
        Flag("epochs", int, "The most epochs.", "N"),
        Flag(
            "patience", int, "Stop after N epochs without a better dev score; 0 never stops.", "N"
        ),
        Flag("learning_rate", float, "AdamW's learning rate."),
        Flag("batch_size", int, "Sentences per step, over all processes.", "N"),
        Flag("weight_decay", float, "AdamW's weight decay."),
        Flag("schedule", str, "constant or linear."),
        Flag("warmup", float, "The share of steps that warm up."),
        Flag("crf", bool, "Add a CRF head.", spelling="--crf/--no-crf"),
        Flag("held_out", float, "The share of train that selects the epoch if no dev split may."),
    ],
)
STORED_PREDICTIONS = (DATA, FILES, PREDICTION_FILES, SCORING, GENERATED)
RUN_LABELS = Group(
    "Model",
    [
        Flag(
            "labels",
            str,
            "The model's label names in id order, if it has only LABEL_n.",
            "LIST",
            _labels,
        ),
        Flag("data_labels", str, "Names for the ids in DATA, if it has none.", "LIST", _labels),
    ],
)
TRAINED_SCORING = SCORING.without(
    "scheme", "scheme_references", "suffix", "ignore", "prediction_map"
)
