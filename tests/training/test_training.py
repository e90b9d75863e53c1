"""Every protocol trains a tiny encoder, which has to learn."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import transformers
from scipy import stats
from support import ace_documents
from support.samples import COMMAND, read_json_lines, write
from support.servers import free_port
from support.tiny_models import easy_columns, easy_korean, easy_sentences

from spanscore.runs import folder as run_folder
from spanscore.training.recipes import benchmark_for

pytestmark = pytest.mark.hf
QUICK = ["--learning-rate", 0.01, "--epochs", 8, "--batch-size", 8]
SIZES = {"train": 48, "dev": 12, "test": 16}


def write_splits(pattern, build=easy_columns, splits=SIZES, **arguments):
    for seed, split in enumerate(splits):
        write(pattern.format(split), build(SIZES[split], seed, **arguments))


@pytest.fixture
def benchmark(cli, tiny_encoder):
    def run(*arguments, seeds=1, status=0, out="out"):
        return cli(
            "benchmark",
            *arguments,
            "--model",
            tiny_encoder,
            "--out",
            out,
            "--seeds",
            seeds,
            *QUICK,
            "--json",
            status=status,
        )

    return run


def result_of(cell):
    return json.loads(Path("out", cell, "result.json").read_text())


@pytest.mark.parametrize("head", [[], ["--crf", "--max-length", 10]])
def test_train_saves_a_normal_reproducible_model(cli, tiny_encoder, head):
    write_splits("data/{}.txt")
    trained = cli("train", tiny_encoder, "data", "--out", "a", *QUICK, *head, "--json")
    assert trained.json["micro"]["f1"] > 0.9
    assert cli("run", "a", "data/test.txt", "--json", "--out", "run").counts == trained.counts
    assert json.loads(Path("run/result.json").read_text())["run"]["model"]["crf"] == bool(head)
    model = transformers.AutoModelForTokenClassification.from_pretrained("a")
    assert list(model.config.id2label.values()) == ["O", "B-LOC", "I-LOC", "B-PER", "I-PER"]
    cli("train", tiny_encoder, "data", "--out", "b", *QUICK, *head)
    assert Path("a/model.safetensors").read_bytes() == Path("b/model.safetensors").read_bytes()
    assert "--overwrite" in cli("train", tiny_encoder, "data", "--out", "a", status=2).err


def test_the_best_epoch_is_kept_and_training_stops_early(cli, tiny_encoder):
    write("train.txt", easy_columns(48))
    write("swapped.txt", easy_columns(12, types=("LOC", "PER")))  # learning only makes this worse
    arguments = ["train", tiny_encoder, "train.txt", "--validation", "swapped.txt", "--out", "a"]
    record = cli(
        *arguments, "--epochs", 30, "--patience", 2, "--learning-rate", 0.003, "--json"
    ).json
    assert len(record["dev_scores"]) == record["best_epoch"] + 2
    assert cli("run", "a", "swapped.txt", "--json").json["main"]["value"] == max(
        record["dev_scores"]
    )
    assert "inflates" in cli(*arguments, "--overwrite", "--test", "swapped.txt", status=2).err


@pytest.mark.parametrize("feed", ["text", "characters"])
def test_klue_selects_on_a_share_of_train(benchmark, feed):
    write_splits("klue/klue-ner-v1.1_{}.tsv", easy_korean, ["train", "dev"])
    (row,) = benchmark("klue-ner", "--data-dir", "klue", "--feed", feed).json["results"]
    assert min(row["mean"], row["also"]["char_macro_f1"]["mean"]) > 0.9
    assert (row["main"], row["selected_on"]) == (
        "macro_f1",
        "5 sentences held out of train with seed 42",
    )


def test_crossner_settings(benchmark):
    for domain in ("ai", "music", "conll2003"):
        write_splits(f"data/ner_data/{domain}/{{}}.txt", types=("person", "location"))
    arguments = [
        "crossner/ai",
        "crossner/music",
        "--data-dir",
        "data",
        "--upsample",
        2,
        "--train-size",
        40,
    ]
    arguments += ["--setting", "direct,pretrain,joint,zero-shot"]
    cells = [json.loads(line) for line in benchmark(*arguments, "--dry-run").out.splitlines()]
    assert [cell["train"] for cell in cells[::2]] == [40, 88, 128, 48]
    assert not Path("out").exists()
    summary = benchmark(*arguments).json
    assert [row["mean"] > 0.9 for row in summary["results"] + summary["means"]] == [True] * 16
    assert (summary["seeds"], summary["overrides"]["upsample"], "schedule" in summary["ours"]) == (
        [555],
        2,
        True,
    )
    assert (
        result_of("crossner-ai/zero-shot/seed-555")["run"]["training"]["selected_on"]
        == "crossner/conll2003 validation"
    )
    assert not list(Path("out").rglob("*.safetensors"))


def test_ace_randomization_tests(benchmark, tmp_path):
    for seed, (split, size) in enumerate(SIZES.items()):
        for number, (tokens, tags) in enumerate(zip(*easy_sentences(size, seed), strict=True)):
            names = {
                t: " ".join(w for w, tag in zip(tokens, tags, strict=True) if tag[2:] == t)
                for t in ("PER", "LOC")
            }
            mentions = [(label, "NAM", name, name, 0) for label, name in names.items()]
            text = ace_documents.plain(" ".join(tokens))
            ace_documents.write_document(
                tmp_path / "ldc", "English/nw/timex2norm", f"{split}.{number}", text, mentions
            )
        write(f"lists/{split}.txt", "".join(f"{split}.{number}\n" for number in range(size)))
    summary = benchmark("ace2005", "--data-dir", "ldc", "--partition", "lists").json
    rows = {row["setting"]: row for row in summary["results"]}
    coverage = {name: row["also"]["coverage"]["mean"] for name, row in rows.items()}
    assert [coverage[name] for name in ("original", "name-permutation", "mention-permutation")] == [
        1,
        1,
        0,
    ]
    assert 0 < coverage["mention-reduction"] < coverage["context-reduction"] == 1
    assert (
        min(rows[name]["mean"] for name in ("original", "name-permutation", "context-reduction"))
        > 0.9
    )
    assert (summary["recipe"]["crf"], list(rows["original"]["per_type"])) == (True, ["LOC", "PER"])


def test_openner_settings_and_seeds(benchmark, cli):
    for corpus, splits in {"A/eng": SIZES, "B/eng": ["train", "test"], "C/fra": ["test"]}.items():
        write_splits(f"data/standardized/{corpus}/{{}}.txt", splits=splits, separator=" ")
    outcome = benchmark(
        "openner",
        "--data-dir",
        "data",
        "--setting",
        "individual,multilingual",
        "--language-cap",
        60,
        seeds=2,
    )
    assert "C_fra has no training split" in outcome.err
    rows = outcome.json["results"]
    assert [row["dataset"][8] + row["setting"][0] for row in rows] == ["Ai", "Bi", "Am", "Bm", "Cm"]
    assert all(
        row["mean"] > 0.9 and row["standard_error"] == pytest.approx(stats.sem(row["values"]))
        for row in rows
    )
    assert (
        result_of("openner-C_fra/multilingual/seed-2")["run"]["training"]["train_sentences"] == 60
    )
    cli("report", "out", "--out", "report.html", "--resamples", 50)
    assert "standard error over seeds" in Path("report.html").read_text()


@pytest.mark.parametrize("name", ["multiconer2/fr", "fewnerd", "own"])
def test_fine_grained(benchmark, name):
    write_splits("data/FR-French/fr_{}.conll", types=("Artist", "Station"), separator=" _ _ ")
    write_splits("own/{}.txt", types=("person-actor", "location-park"))
    for split in SIZES:
        write(
            f"data/supervised/{split}.txt",
            Path(f"own/{split}.txt").read_text().replace("\tB-", "\t").replace("\tI-", "\t"),
        )
    (row,) = benchmark(
        name, *(["--taxonomy", "fewnerd"] if name == "own" else ["--data-dir", "data"])
    ).json["results"]
    assert min(row["mean"], row["also"]["coarse_macro_f1"]["mean"]) > 0.9
    assert {row["main"], *row["also"]} >= {"micro_f1", "macro_f1", "coarse_micro_f1"}


def test_a_full_disk_fails_one_cell_and_only_that_is_redone(benchmark, monkeypatch):
    write_splits("data/{}.txt")
    write_json = run_folder.write_json

    def full(path, value):
        if path.match("seed-1/*result.json"):
            raise OSError(28, "No space left on device")
        write_json(path, value)

    with monkeypatch.context() as patch:
        patch.setattr(run_folder, "write_json", full)
        summary = benchmark("data", seeds=2, status=1).json
    assert (summary["complete"], summary["results"][0]["seeds"]) == (False, [2])
    assert "No space" in summary["unfinished"][0]["error"]
    finished = Path("out/data/direct/seed-2/result.json").stat().st_mtime_ns
    assert benchmark("data", seeds=2).json["complete"]
    assert Path("out/data/direct/seed-2/result.json").stat().st_mtime_ns == finished
    assert (
        "other settings: recipe patience"
        in benchmark("data", "--patience", 1, seeds=2, status=2).err
    )
    assert (
        "--upsample has no effect" in benchmark("data", "--upsample", 2, out="other", status=2).err
    )
    write("data/train.txt", easy_columns(49))
    assert "other settings: data" in benchmark("data", seeds=2, status=2).err


@pytest.mark.slow
def test_resuming_after_a_kill(benchmark, tiny_encoder):
    write_splits("data/{}.txt")
    command = [
        *COMMAND,
        "benchmark",
        "data",
        "--model",
        tiny_encoder,
        "--out",
        "out",
        "--seeds",
        4,
        *QUICK,
    ]
    process, first = (
        subprocess.Popen(list(map(str, command))),
        Path("out/data/direct/seed-1/result.json"),
    )
    while process.poll() is None and not first.exists():
        time.sleep(0.02)
    process.send_signal(signal.SIGKILL)
    process.wait()
    written = first.stat().st_mtime_ns
    assert (
        benchmark("data", seeds=4).json["results"]
        == benchmark("data", seeds=4, out="fresh").json["results"]
    )
    assert first.stat().st_mtime_ns == written


@pytest.mark.slow
def test_two_processes(cli, benchmark, tiny_encoder, tiny_tagger):
    def launched(*arguments):
        launcher = [
            sys.executable,
            "-m",
            "torch.distributed.run",
            "--nproc-per-node=2",
            "--master-addr=127.0.0.1",
            f"--master-port={free_port()}",
        ]
        environment = os.environ | {
            "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"
        }
        command = list(map(str, [*launcher, "-m", "spanscore", *arguments, "--json"]))
        return json.loads(subprocess.check_output(command, env=environment, timeout=300))

    shared = launched("run", tiny_tagger, "demo", "--limit", 37, "--out", "two")
    alone = cli("run", tiny_tagger, "demo", "--limit", 37, "--out", "one", "--json").json
    assert (shared.pop("cost")["processes"], alone.pop("cost")["processes"]) == (2, 1)
    assert shared == alone
    assert read_json_lines("two/predictions.jsonl") == read_json_lines("one/predictions.jsonl")

    write_splits("data/{}.txt")
    assert (
        launched("train", tiny_encoder, "data", "--out", "model", "--crf", *QUICK)["micro"]["f1"]
        > 0.9
    )
    assert json.loads(Path("model/training.json").read_text())["processes"] == 2

    summary = launched(
        "benchmark", "data", "--model", tiny_encoder, "--out", "out", "--seeds", 3, *QUICK
    )
    shutil.rmtree("out")
    assert summary == benchmark("data", seeds=3).json


def test_one_file_under_two_names_is_still_one_file(cli, tiny_encoder):
    write_splits("data/{}.txt")
    train = ["train", tiny_encoder, "data", "--out", "model", "--epochs", 1]
    assert "inflates" in cli(*train, "--validation", "data/test.txt", status=2).err
    assert "trained on" in cli(*train, "--test", "data/train.txt", status=2).err
    assert "--seed" in cli(*train, "--seed", -1, status=2).err
    assert "held out of train" in cli(*train, "--test", "data/dev.txt").err
    assert "on demo validation" in cli(*train, "--validation", "demo", "--overwrite").err


def test_validation_data_may_use_other_names_for_the_types(cli, tiny_encoder):
    (
        write("train.txt", easy_columns(48)),
        write("dev.txt", easy_columns(9, types=("person", "location"))),
    )
    record = cli(
        "train",
        tiny_encoder,
        "train.txt",
        "--validation",
        "dev.txt",
        "--out",
        "model",
        *QUICK,
        "--json",
    ).json
    assert max(record["dev_scores"]) > 0.9


def test_seeds_of_different_benchmarks_stay_apart(cli, benchmark, tiny_encoder):
    write_splits("data/{}.txt")
    benchmark("data", seeds=2, out="a"), benchmark("data", "--train-size", 1, seeds=2, out="b")
    lines = cli("compare", "--seeds", "a", "b", "--json").out.splitlines()
    assert [len(json.loads(line)["values"]) for line in lines] == [2, 2]

    shutil.copytree(tiny_encoder, "local")
    command = ["benchmark", "data", "--model", "local", "--out", "c", "--seeds", 1, "--epochs", 1]
    cli(*command)
    write("local/model.safetensors", Path("local/model.safetensors").read_bytes()[:-1] + b"!")
    assert "model_revision" in cli(*command, status=2).err


def test_a_copy_of_the_test_data_is_noticed(cli, tiny_encoder):
    cli("data", "convert", "demo", "copy.txt")
    outcome = cli(
        "train", tiny_encoder, "demo", "--validation", "copy.txt", "--epochs", 1, "--out", "m"
    )
    assert "60 of the 60 distinct test sentences are also in the validation data" in outcome.err


def test_klue_follows_its_published_recipe(cli, tiny_encoder):
    write_splits("klue/klue-ner-v1.1_{}.tsv", easy_korean, ["train", "dev"])
    command = ["benchmark", "klue-ner", "--data-dir", "klue", "--model", tiny_encoder, "--json"]
    summary = cli(*command, "--seeds", 1, "--out", "out").json
    published = {"epochs": 3, "learning_rate": 5e-5, "batch_size": 32, "weight_decay": 0}
    published |= {"schedule": "linear", "warmup": 0, "clip_norm": 1}
    assert summary["recipe"].items() >= published.items()
    assert (summary["seeds"], published.keys() & summary["ours"]) == ([42], set())
    large = benchmark_for("klue-ner", False, "klue/roberta-large").recipe
    assert (large.learning_rate, large.batch_size) == (1e-5, 8)

    write("held.tsv", easy_korean(9, seed=5))
    data = ["klue/klue-ner-v1.1_train.tsv", "--validation", "held.tsv", "--protocol", "klue-ner"]
    record = cli("train", tiny_encoder, *data, "--batch-size", 6, "--out", "model", "--json").json
    scores = record["dev_scores"]
    assert (len(scores), record["best_epoch"]) == (12, (scores.index(max(scores)) + 1) / 4)
    found = cli("run", "model", "held.tsv", "--protocol", "klue-ner", "--json").json
    assert max(scores) == found["also"]["char_macro_f1"] != found["main"]["value"]
