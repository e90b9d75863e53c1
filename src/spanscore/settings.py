"""Options, each declared once as a field of a frozen class of settings.

Flags, keywords, their help and their types for type checkers are all made from that declaration.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache, wraps
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

from spanscore.errors import KEYWORDS, InputError, at_least, choose, listing, quoted, setting
from spanscore.inputs import OUTPUT_ARGUMENTS, sparing_inputs

S = TypeVar("S", bound="Settings")
F = TypeVar("F", bound=Callable[..., Any])


class Kind(NamedTuple):
    """`annotation` is the keyword's type, and `check` turns a name and value into the field's.

    `form` says how a flag is written: a type, or one of the forms in `formats.option_text`.
    """

    annotation: str
    check: Callable[[str, Any], Any] = lambda name, value: value
    form: type | str = str
    choices: Collection[str] = ()
    takes_none: bool = False  # otherwise None leaves the option unset

    @property
    def nullable(self) -> str:
        return (
            self.annotation
            if self.annotation in ("None", "object")
            else f"{self.annotation} | None"
        )


def _checked(is_valid: Callable[[Any], bool], wanted: str) -> Callable[[str, Any], Any]:
    def check(name: str, value: Any) -> Any:
        if not is_valid(value):
            raise InputError(f"{setting(name)} must {wanted}, not {quoted(value)}.")
        return value

    return check


def one_or_several(value: Any) -> list[Any]:
    """A string is one value."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _names(name: str, value: Any) -> tuple[str, ...]:
    value = value.to_pylist() if hasattr(value, "to_pylist") else value  # an Arrow array
    names = one_or_several(value)
    if not all(isinstance(item, str) for item in names):
        raise InputError(f"{setting(name)} must list names, not {listing(names)}.")
    return tuple(sorted(set(map(str, names))))


def one_of(choices: Collection[str]) -> Kind:
    return Kind("str", lambda name, value: choose(name, value, choices, name), str, choices)


def whole(minimum: int) -> Kind:
    return Kind("SupportsIndex", lambda name, value: at_least(name, value, minimum), int)


def number(is_valid: Callable[[float], bool], wanted: str) -> Kind:
    return Kind(
        "float", _checked(lambda v: isinstance(v, Real) and is_valid(float(v)), wanted), float
    )


TEXT = Kind("str", _checked(lambda value: isinstance(value, str), "be text"))
SWITCH = Kind("bool", _checked(lambda value: value in (True, False), "be True or False"), bool)
PATH = Kind("str | PathLike[str]", form=Path)
NAMES = Kind("Iterable[str]", _names, "LIST")
SHARE = number(lambda value: 0 <= value <= 1, "lie in [0, 1]")
DATA = Kind("object", form="DATA")


class Option(NamedTuple):
    name: str
    kind: Kind
    help: str

    @property
    def keyword(self) -> str:
        return KEYWORDS.get(self.name, self.name)


def option(default: Any, kind: Kind, help: str) -> Any:
    """Declares a field of `Settings`. The help gains the choices and the default."""
    return field(default=default, metadata={"kind": kind, "help": help})


class Group(NamedTuple):
    """Options that a command or a function takes, under one heading."""

    title: str
    options: tuple[Option, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(option.name for option in self.options)

    def only(self, *names: str) -> Group:
        return Group(self.title, tuple(option for option in self.options if option.name in names))

    def without(self, *names: str) -> Group:
        return self.only(*set(self.names).difference(names))

    def titled(self, title: str) -> Group:
        return Group(title, self.options)

    def explained(self, name: str, help: str) -> Group:
        """One option alone, with the meaning that it has in one command."""
        return Group(self.title, (self.only(name).options[0]._replace(help=help),))


@dataclass(frozen=True)
class Settings:
    """`stated` names the options that were set: stored identities tell those from defaults."""

    TITLE: ClassVar[str] = "Options"
    SHOWS_DEFAULTS: ClassVar[bool] = True

    stated: frozenset[str] = field(default=frozenset(), compare=False, repr=False, kw_only=True)

    @classmethod
    def group(cls) -> Group:
        """Its own options, without those of the settings that it holds."""
        return _declarations(cast(Any, cls))[0]

    @classmethod
    def parse(cls: type[S], given: Mapping[str, Any]) -> S:
        """Checks those of a caller's keywords or flags that belong here. Only edges call it."""
        group, parts = _declarations(cast(Any, cls))
        values = {
            name: kind.check(name, given[name])
            for name, kind, _ in group.options
            if name in given and (given[name] is not None or kind.takes_none)
        }
        held = {name: part.parse(given) for name, part in parts.items()}
        return cls(**values, **held, stated=frozenset(values)).completed()

    def completed(self: S) -> S:
        """Fills in the defaults that depend on other options, and checks options together."""
        return self

    def stated_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.group().names if name in self.stated}

    def stating(self: S, **values: Any) -> S:
        return replace(self, **values, stated=self.stated.union(values)).completed()

    def unless_stated(self: S, **values: Any) -> S:
        return self.stating(**{name: v for name, v in values.items() if name not in self.stated})

    def without(self: S, *names: str) -> S:
        defaults = {name: getattr(type(self), name) for name in names}
        return replace(self, **defaults, stated=self.stated.difference(names)).completed()

    def only(self: S, *names: str) -> S:
        return self.without(*self.stated.difference(names))

    def over(self: S, base: S) -> S:
        """`base`, with the options that are stated here."""
        return base.stating(**self.stated_values())

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Refuse each of `names` that is set to anything but its default."""
        for name in names:
            if name in self.stated and getattr(self, name) != getattr(type(self), name):
                raise InputError(f"{setting(name)} does not apply: {reason}. Leave it out.")


@cache
def _declarations(cls: Any) -> tuple[Group, dict[str, type[Settings]]]:
    options, parts = [], {}
    for member in fields(cls):
        if isinstance(member.default, Settings):
            parts[member.name] = type(member.default)
        elif kind := member.metadata.get("kind"):
            help = member.metadata["help"]
            help += f" One of {listing(kind.choices, 40)}." if kind.choices else ""
            if cls.SHOWS_DEFAULTS and type(member.default) in (str, int, float):
                help += f" Default: {member.default}."
            options.append(Option(member.name, kind, help))
    return Group(cls.TITLE, tuple(options)), parts


def declared(groups: Iterable[Group]) -> list[tuple[Option, str]]:
    """Each option with its heading. Where a name recurs, the first holds."""
    found: dict[str, tuple[Option, str]] = {}
    for group in groups:
        for option in group.options:
            found.setdefault(option.name, (option, group.title))
    return list(found.values())


def among(groups: Iterable[Group], given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's flags that are the keywords of a function with these groups."""
    return {o.keyword: given[o.name] for o, _ in declared(groups) if o.name in given}


def by_name(keywords: Mapping[str, Any], options: Iterable[Option]) -> dict[str, Any]:
    """A caller's keywords under their options' names. An unknown one is refused."""
    names = {option.keyword: option.name for option in options}
    return {names[choose("option", key, names)]: value for key, value in keywords.items()}


def takes(*groups: Group) -> Callable[[F], F]:
    """Names the groups' options in a public function's signature and docstring.

    Type checkers read them from `_keywords.pyi`, which `make keywords` writes from `.options`.
    """
    options = {option.keyword: option for option, _ in declared(groups)}

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        fixed = {parameter.name for parameter in parameters}
        writes = not {*fixed, *options}.isdisjoint(OUTPUT_ARGUMENTS)

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            if others := {key: keywords.pop(key) for key in list(keywords) if key not in fixed}:
                keywords |= by_name(others, options.values())
            if not writes:
                return function(*arguments, **keywords)
            named = dict(zip(signature.parameters, arguments, strict=False)) | keywords
            with sparing_inputs(named):
                return function(*arguments, **keywords)

        lines = []
        for name, (_, kind, help) in options.items():
            default = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
            default = default.replace(default=...) if kind.takes_none else default
            parameters.append(default.replace(annotation=kind.nullable))
            lines.append(f"    {name}: {help}")
        checked.__doc__ = "\n".join([inspect.getdoc(function) or "", "\nOptions:", *lines])
        checked.__annotations__ = dict(function.__annotations__)
        del checked.__annotations__["options"]  # its type exists only for type checkers
        vars(checked).update(
            __signature__=signature.replace(parameters=parameters), options=options, groups=groups
        )
        return cast(F, checked)

    return decorate
