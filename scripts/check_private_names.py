"""Lists where one package of spanscore uses a private name that only another one defines.

ruff's SLF001 is too wide for this: it also refuses a module the private names of its own classes.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src/spanscore"
NAMED_TUPLE = {"_asdict", "_fields", "_make", "_replace"}  # public, in spite of their names


def defined(node: ast.AST) -> str | None:
    if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
        return node.name
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return node.attr if ast.unparse(node.value) == "self" else None
    return None


def used(tree: ast.AST) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield node.attr, node.lineno
        elif isinstance(node, ast.ImportFrom):
            yield from ((alias.name, node.lineno) for alias in node.names)


def trespasses(source: Path) -> Iterator[str]:
    trees = {path: ast.parse(path.read_bytes()) for path in sorted(source.rglob("*.py"))}
    package = {path: path.relative_to(source).parts[0] for path in trees}
    owners = defaultdict(set)
    for path, tree in trees.items():
        for name in map(defined, ast.walk(tree)):
            owners[name].add(package[path])
    for path, tree in trees.items():
        for name, line in used(tree):
            is_private = (
                name.startswith("_") and not name.endswith("__") and name not in NAMED_TUPLE
            )
            if is_private and owners[name] and package[path] not in owners[name]:
                yield f"{path}:{line}: {name} is private to {', '.join(sorted(owners[name]))}"


if __name__ == "__main__":
    sys.exit("\n".join(trespasses(SOURCE)) or None)
