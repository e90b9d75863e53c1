"""ACE 2005 as a `datasets` builder. Run this file to export Parquet; README.md is its card."""

from spanscore.hf import builder


class Ace2005(builder.CorpusBuilder):
    CORPUS = "ace2005"


if __name__ == "__main__":
    from spanscore.cli.export import export_parquet

    export_parquet(Ace2005.CORPUS)
