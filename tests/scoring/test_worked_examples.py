"""Small inputs that other scorers get wrong."""

import json
import warnings

import pytest
from support.samples import ROOT

import spanscore

CASES = json.loads((ROOT / "tests/fixtures/cases.json").read_text("utf-8"))


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_case(case):
    expect, call = case["expect"], getattr(spanscore, case["call"])
    arguments = {
        "references": case["references"],
        "predictions": case["predictions"],
        **case["options"],
    }
    if "error" in expect:
        with pytest.raises(spanscore.InputError) as raised:
            call(**arguments)
        assert [part for part in expect["error"] if part not in str(raised.value)] == []
        return
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        scores = call(**arguments)
    micro = scores.micro
    assert (micro.tp, micro.fp, micro.fn) == (expect["tp"], expect["fp"], expect["fn"])
    assert bool(caught) == expect.get("warns", False)
    if "types" in expect:
        assert list(scores.per_type) == expect["types"]
    if "macro_f1" in expect:
        assert scores.macro.f1 == pytest.approx(expect["macro_f1"])
    assert expect.keys() <= {"tp", "fp", "fn", "warns", "types", "macro_f1"}
