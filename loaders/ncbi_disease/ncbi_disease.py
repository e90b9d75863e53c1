"""NCBI-disease as a `datasets` builder. Run it to export Parquet; README.md is its card."""

from spanscore.hf import builder


class NcbiDisease(builder.CorpusBuilder):
    CORPUS = "ncbi-disease"


if __name__ == "__main__":
    from spanscore.cli.export import export_parquet

    export_parquet(NcbiDisease.CORPUS)
