"""Runs the examples of each page in order, in an empty folder, as a reader would.

A comment before an example changes that: `<!-- example: skip (reason) -->`, or `dry-run` to add
that flag. A `text` block right after an example shows lines of its output; `...` stands for any text.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from support import ace_documents
from support.samples import ROOT, write
from support.servers import serve

from spanscore.cli.main import build_app

PAGES = [
    *sorted(ROOT.glob("*.md")),
    *(p for d in ("docs", "metrics", "loaders") for p in sorted((ROOT / d).rglob("*.md"))),
]
EXAMPLE = re.compile(
    r"(?:<!-- example: ([\w-]+).*-->\n)?```(python|sh)\n((?s:.*?))```(?:\n\n```text\n((?s:.*?))```)?"
)
NEXT_EXAMPLE = "<next example>"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!http)([^)]+)\)", prose):
        target, _, anchor = link.partition("#")
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            plain = [re.sub(r"[^\w -]", "", heading) for heading in headings]  # as GitHub does
            assert anchor in [heading.lower().replace(" ", "-") for heading in plain]


def test_every_flag_that_a_page_names_exists():
    commands = [typer.main.get_command(build_app())]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
    flags = {flag for c in commands for p in c.params for flag in (*p.opts, *p.secondary_opts)}
    flags |= {"--help", "--help-all", "--owner"}  # the last is that of scripts/build_space.py
    for page in PAGES:
        assert set(re.findall(r"`(--[\w-]+)", page.read_text())) <= flags, page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples(page, tmp_path, data_root):
    for folder in ("loaders", "scripts"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    data = data_with_invented_ace(tmp_path, data_root)
    reply = {"choices": [{"finish_reason": "stop", "message": {"content": "LOC @@ Oslo ##"}}]}
    examples = [found for found in EXAMPLE.findall(page.read_text()) if found[0] != "skip"]
    with serve(lambda request: (200, {}, reply)) as url:
        program = program_of(examples).replace("http://localhost:8000", url)
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        done = subprocess.run(
            [sys.executable, "-u", write(tmp_path / "examples.py", program)],
            cwd=tmp_path,
            env=os.environ | {"PATH": path, "SPANSCORE_DATA": str(data)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    assert done.returncode == 0, done.stdout
    for (*_, shown), printed in zip(examples, done.stdout.split(NEXT_EXAMPLE)[1:], strict=True):
        for line in shown.splitlines():
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
            assert re.search(pattern, " ".join(printed.split())), f"{line}\nis not in\n{printed}"


def program_of(examples):
    lines = ["import subprocess"]
    for mark, language, code, _ in examples:
        code = code.rstrip() + " --dry-run" if mark == "dry-run" else code
        if language == "sh":
            code = f"subprocess.run(['sh', '-ec', {code!r}], check=True)"
        lines += [f"print({NEXT_EXAMPLE!r})", code]
    return "\n".join(lines)


def data_with_invented_ace(folder, data_root):
    data = folder / "data"
    data.mkdir()
    for corpus in data_root.iterdir():
        if not corpus.name.startswith("ace2005"):
            (data / corpus.name).symlink_to(corpus)
    ace_documents.write_corpus(data / "ace2005")
    for split in ("train", "dev", "test"):
        write(data / f"ace2005-splits/lu-roth/{split}.txt", ace_documents.ENGLISH_ID)
    return data
