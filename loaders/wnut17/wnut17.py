"""WNUT17 as a `datasets` builder. Run it to export Parquet; README.md is its card."""

from spanscore.hf import builder


class Wnut17(builder.CorpusBuilder):
    CORPUS = "wnut17"


if __name__ == "__main__":
    from spanscore.cli.export import export_parquet

    export_parquet(Wnut17.CORPUS)
