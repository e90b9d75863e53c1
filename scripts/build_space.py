"""Assembles a metric's Hub Space: its folder in metrics/, with the spanscore wheel beside it."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

ROOT = Path(__file__).resolve().parents[1]


def build_space(
    metric: Annotated[str, typer.Argument(help="A folder in metrics/, such as span_f1.")],
    out: Annotated[Path, typer.Option(help="A new folder for the Space.")],
    owner: Annotated[str | None, typer.Option(help="The Hub account that will hold it.")] = None,
    wheel: Annotated[Path | None, typer.Option(help="Default: build one.", exists=True)] = None,
) -> None:
    """Assemble a folder to upload as the Space OWNER/METRIC."""
    known = sorted(path.parent.name for path in ROOT.glob("metrics/*/app.py"))
    if metric not in known:
        raise typer.BadParameter(f"Choose one of {', '.join(known)}.")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise typer.BadParameter(f"{out} is not an empty folder. Choose another.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        staged = Path(scratch, metric)
        shutil.copytree(
            ROOT / "metrics" / metric, staged, ignore=shutil.ignore_patterns("__*", "*.lock")
        )
        if wheel is None:
            command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps"]
            subprocess.run([*command, "--wheel-dir", staged, ROOT], check=True)
        else:
            shutil.copy(wheel, staged)
        name = next(staged.glob("*.whl")).name
        # The Hub installs requirements before it copies the Space's files, so it needs a URL.
        url = f"https://huggingface.co/spaces/{owner}/{metric}/resolve/main/{name}"
        requirement = f"spanscore[app] @ {url}" if owner else f"./{name}[app]"
        (staged / "requirements.txt").write_text(requirement + "\n")
        staged.replace(out)
    if owner:
        print(f"Upload it with: hf upload {owner}/{metric} {out} . --repo-type space")
    else:
        print(f"Try it with: cd {out} && pip install -r requirements.txt && python app.py")
        print("For a folder to upload, pass --owner.")


if __name__ == "__main__":
    typer.run(build_space)
