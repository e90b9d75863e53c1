"""CrossNER as a `datasets` builder. Run this file to export Parquet; README.md is its card."""

from spanscore.hf import builder


class CrossNer(builder.CorpusBuilder):
    CORPUS = "crossner"


if __name__ == "__main__":
    from spanscore.cli.export import export_parquet

    export_parquet(CrossNer.CORPUS)
