"""Every public name is explained, and every public function has an example that works."""

import doctest
import inspect
import re
import sys

import pytest

import spanscore


def public(module):
    for name in module.__all__:
        item = getattr(module, name)
        if inspect.ismodule(item) and module is spanscore:
            yield from public(item)
        elif inspect.isfunction(item) or inspect.isclass(item):
            yield f"{module.__name__}.{name}", item


PUBLIC = dict(public(spanscore))
CLASSES = [name for name, item in PUBLIC.items() if inspect.isclass(item)]


def bases_in_spanscore(cls):
    return [base for base in cls.__mro__ if base.__module__.startswith("spanscore")]


def members(cls):
    """A field without a default is only an annotation, and is None here."""
    found = {}
    for base in reversed(bases_in_spanscore(cls)):
        found |= dict.fromkeys(inspect.get_annotations(base)) | dict(vars(base))
    return {name: getattr(cls, name, None) for name in found if not name.startswith("_")}


def is_explained(cls, name, member):
    """A field is named in its class's docstring, or has a docstring below it."""
    if inspect.isroutine(member) or isinstance(member, property):
        return bool(inspect.getdoc(member))
    return any(
        re.search(rf"`{name}`|^ +{name}:", base.__doc__ or "", re.MULTILINE)
        or re.search(rf'^    {name}: .*\n    """', inspect.getsource(base), re.MULTILINE)
        for base in bases_in_spanscore(cls)
    )


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_and_its_members_are_explained(name):
    cls = PUBLIC[name]
    assert cls.__doc__
    assert not cls.__doc__.startswith(f"{cls.__name__}("), "Python wrote this docstring"
    assert [n for n, member in members(cls).items() if not is_explained(cls, n, member)] == []


@pytest.mark.parametrize("name", [name for name in PUBLIC if name not in CLASSES])
def test_a_function_has_an_example(name):
    assert doctest.DocTestParser().get_examples(PUBLIC[name].__doc__ or "")


def docstrings_with_examples():
    items = dict(PUBLIC)
    for name in CLASSES:
        for member_name, member in members(PUBLIC[name]).items():
            items[f"{name}.{member_name}"] = getattr(member, "fget", member)
    return {
        name: item
        for name, item in items.items()
        if getattr(item, "__module__", "").startswith("spanscore") and ">>>" in (item.__doc__ or "")
    }


EXAMPLES = docstrings_with_examples()


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    """It runs in an empty folder, and knows `spanscore` and the function that it is about."""
    monkeypatch.chdir(tmp_path)
    item = EXAMPLES[name]
    known = {"spanscore": spanscore, name.rpartition(".")[2]: item}
    example = doctest.DocTestParser().get_doctest(item.__doc__, known, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(example, out=sys.stdout.write).failed
