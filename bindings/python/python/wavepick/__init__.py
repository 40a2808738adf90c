"""Exact top-k, argmax and token sampling, on NumPy arrays and on ROCm or CUDA tensors.

For the same logits and seed, every device gives the same indices and tokens.

>>> import numpy as np, wavepick
>>> logits = np.array([0.5, 3.0, -1.0, 2.0], dtype=np.float32)
>>> wavepick.top_k(logits, 2).indices
array([1, 3])
>>> int(wavepick.sample(logits, temperature=0.8, top_k=1).tokens)
1
"""

from importlib.metadata import version

from ._functions import argmax, paged_top_k, sample, score, top_k
from ._head import Head, Markov
from ._results import Drafted, Draws, MergedTopK, Places, Progress, Scores, Status, TopK, Verified
from ._sampler import Sampler
from ._settings import Mapped
from ._shard import Offer, Shard

__version__ = version(__name__)
__all__ = [
    "Drafted",
    "Draws",
    "Head",
    "Mapped",
    "Markov",
    "MergedTopK",
    "Offer",
    "Places",
    "Progress",
    "Sampler",
    "Scores",
    "Shard",
    "Status",
    "TopK",
    "Verified",
    "argmax",
    "paged_top_k",
    "sample",
    "score",
    "top_k",
]
