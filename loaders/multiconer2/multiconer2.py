"""MultiCoNER2 as a `datasets` builder. Run this file to export Parquet; README.md is its card."""

from spanscore.hf import builder


class MultiConer2(builder.CorpusBuilder):
    CORPUS = "multiconer2"


if __name__ == "__main__":
    from spanscore.cli.export import export_parquet

    export_parquet(MultiConer2.CORPUS)
