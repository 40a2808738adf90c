import numpy as np
import pytest
from cards import CUDA, ROCM, Card, Host


@pytest.fixture(params=["host", "rocm", "cuda"])
def place(request, monkeypatch):
    """Where the arrays lie."""
    if request.param == "host":
        return Host()
    return Card({"rocm": ROCM, "cuda": CUDA}[request.param]).install(monkeypatch)


@pytest.fixture
def card(monkeypatch):
    return Card(ROCM).install(monkeypatch)


@pytest.fixture
def logits():
    return (3 * np.random.default_rng(1).standard_normal((4, 3, 700))).astype(np.float32)
