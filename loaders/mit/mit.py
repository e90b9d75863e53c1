"""The MIT corpora as a `datasets` builder. Run it to export Parquet; README.md is its card."""

from spanscore.hf import builder


class Mit(builder.CorpusBuilder):
    CORPUS = "mit"


if __name__ == "__main__":
    from spanscore.cli.export import export_parquet

    export_parquet(Mit.CORPUS)
