import doctest
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wavepick

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    "module", [wavepick, wavepick._functions, wavepick._head, wavepick._sampler, wavepick._shard]
)
def test_the_docstrings_examples_hold(module):
    failed, tried = doctest.testmod(module)
    assert tried > 0 and failed == 0


@pytest.mark.parametrize(
    ("page", "start"), [("README.md", b"3\n1\n1\n"), ("docs/python.md", b"[[1 3]")]
)
def test_the_manuals_first_example_runs(page, start):
    example = (ROOT / page).read_text().split("```python\n")[1].split("```")[0]
    assert subprocess.check_output([sys.executable, "-c", example]).startswith(start)


def test_importing_needs_only_numpy(tmp_path):
    program = "import sys, wavepick; print(*sys.modules, open('/proc/self/maps').read())"
    loaded = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env={}, text=True
    )
    assert "numpy" in loaded and not any(
        name in loaded for name in (" torch ", "amdhip", "libcuda")
    )


def test_the_statuses_are_the_kernels():
    layout = (ROOT / "hip/lib/base/layout.h").read_text()
    for name, status in wavepick.Status.__members__.items():
        assert not status or f"STATUS_{name} = {status.value};" in layout


def test_a_seed_keeps_its_golden_tokens(place):
    golden = json.loads((ROOT / "data/golden.jsonl").read_text().splitlines()[0])
    assert golden["flags"] == "--seed 1 --draws 8"
    rows = place.put(np.load(ROOT / "data" / golden["file"]))
    draws = [wavepick.sample(rows, seed=1, stream=0, position=position) for position in (0, 7)]
    expected = [[row["tokens"][position] for row in golden["rows"]] for position in (0, 7)]
    assert [place.get(each.tokens).tolist() for each in draws] == expected
