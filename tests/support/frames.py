"""Seeded tables of tagged sentences, in which documents differ in how hard they are."""

import numpy as np
import pyarrow as pa

TYPES = ("PER", "LOC", "ORG")


def tagged_table(documents, sentences=5, seed=0, gain=0.05):
    """The columns key, doc, genre, gold, old and new. `new` misses `gain` less than `old`."""
    random = np.random.default_rng(seed)
    rows = []
    for document, hardness in enumerate(random.uniform(0.05, 0.5, documents)):
        for _ in range(sentences):
            names = random.choice(TYPES, random.integers(1, 4)).tolist()
            gold = [tag for name in names for tag in (f"B-{name}", f"I-{name}", "O")]

            def predicted(rate, names=names):
                wrong = random.random(len(names)) < rate
                pairs = zip(names, wrong, strict=True)
                return [t for n, w in pairs for t in (f"B-{n}", "O" if w else f"I-{n}", "O")]

            place = {
                "key": len(rows),
                "doc": f"d{document}",
                "genre": ("news", "web")[document % 2],
            }
            rows.append(
                place
                | {"gold": gold, "old": predicted(hardness), "new": predicted(hardness - gain)}
            )
    return pa.Table.from_pylist(rows)
