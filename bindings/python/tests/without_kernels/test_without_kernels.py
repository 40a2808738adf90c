"""A package that was built with no clang."""

import numpy as np
import pytest
from cards import CUDA, ROCM, Card

import wavepick

ROW = np.float32([0.5, 3.0, -1.0, 2.0])


def test_it_serves_the_host():
    assert wavepick.sample(ROW, top_k=2).tokens in (1, 3)


@pytest.mark.parametrize("device_type", [ROCM, CUDA])
def test_a_card_gets_an_error_that_says_why(monkeypatch, device_type):
    with pytest.raises(RuntimeError, match="has no kernels for .* install clang"):
        wavepick.sample(Card(device_type).install(monkeypatch).put(ROW))
