"""BC5CDR as a `datasets` builder. Run it to export Parquet; README.md is its card."""

from spanscore.hf import builder


class Bc5cdr(builder.CorpusBuilder):
    CORPUS = "bc5cdr"


if __name__ == "__main__":
    from spanscore.cli.export import export_parquet

    export_parquet(Bc5cdr.CORPUS)
