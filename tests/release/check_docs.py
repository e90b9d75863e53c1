"""Runs the examples of each page in order, in an empty folder, as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ace_documents
from support.samples import ROOT, write
from support.servers import serve

PAGES = [
    ROOT / "README.md",
    *(p for d in ("docs", "metrics", "loaders") for p in sorted((ROOT / d).rglob("*.md"))),
]
EXAMPLE = re.compile(r"(?:<!-- example: ([\w-]+).*-->\n)?```(python|sh)\n((?s:.*?))```")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())
    ):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            plain = [re.sub(r"[^\w -]", "", heading) for heading in headings]  # as GitHub does
            assert anchor in [heading.lower().replace(" ", "-") for heading in plain]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples(page, tmp_path, data_root):
    for folder in ("loaders", "scripts"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    data = data_with_invented_ace(tmp_path, data_root)
    reply = {"choices": [{"finish_reason": "stop", "message": {"content": "LOC @@ Oslo ##"}}]}
    with serve(lambda request: (200, {}, reply)) as url:
        program = ["import subprocess"]
        for mark, language, code in EXAMPLE.findall(page.read_text()):
            code = code.replace("http://localhost:8000", url)
            code = code.rstrip() + " --dry-run" if mark == "dry-run" else code
            if mark != "skip":
                program.append(
                    code
                    if language == "python"
                    else f"subprocess.run(['sh', '-ec', {code!r}], check=True)"
                )
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | {"PATH": path, "SPANSCORE_DATA": str(data)}
        script = write(tmp_path / "examples.py", "\n".join(program))
        done = subprocess.run(
            [sys.executable, script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stderr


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
