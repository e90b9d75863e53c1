"""What of GLiNER's support needs no GLiNER. The rest is in check_gliner.py."""

import importlib.util
import random

import pytest
from support.samples import write

from spanscore.systems.gliner import windows


@pytest.mark.parametrize("seed", range(20))
def test_each_span_belongs_to_one_window_that_holds_it(seed):
    generator = random.Random(seed)
    sizes = generator.choices([1, 1, 2, 3], k=generator.randrange(1, 120))
    cut = windows(sizes, most_subwords=30, most_words=16, widest=4)
    assert all(w.stop - w.first <= 16 and sum(sizes[w.first : w.stop]) <= 30 for w in cut)
    for start in range(len(sizes)):
        for end in range(start + 1, min(start + 4, len(sizes)) + 1):
            (owner,) = [w for w in cut if w.answers_from <= (start + end) / 2 < w.answers_to]
            assert owner.first <= start < end <= owner.stop


@pytest.mark.skipif(bool(importlib.util.find_spec("gliner")), reason="gliner is installed")
def test_it_is_recognised_by_its_config(cli):
    write("model/gliner_config.json", "{}")
    assert "spanscore[gliner]" in cli("run", "model", "demo", status=2).err
