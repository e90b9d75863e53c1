"""Few-NERD as a `datasets` builder. Run this file to export Parquet; README.md is its card."""

from spanscore.hf import builder


class FewNerd(builder.CorpusBuilder):
    CORPUS = "fewnerd"


if __name__ == "__main__":
    from spanscore.cli.export import export_parquet

    export_parquet(FewNerd.CORPUS)
