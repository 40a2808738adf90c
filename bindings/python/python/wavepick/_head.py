"""The output head, and the Markov draft."""

from __future__ import annotations

from typing import Literal

from . import _native
from ._eager import words
from ._kinds import is_traced, kind_of
from ._results import Array, Drafted
from ._sampler import Sampler

Products = Literal["vectors", "matrices", "rounded_matrices"]


class Head:
    """An output head. A token's logits have the same bits in any batch.

    It runs where its weights lie. A GPU reads contiguous ones in place. All others are copied.

    Args:
        weights: A row for each token: float16, bfloat16, or bytes as the `gguf` package gives them.
        format: For bytes, GGUF's name: Q4_0, Q4_K, Q5_K, Q6_K, Q8_0, F16 or BF16.
        products: "matrices" is faster for more than about a dozen tokens, and slower for fewer.
            "rounded_matrices" is faster still, as it keeps 11 bits of each weight and hidden value.

    Attributes:
        rows, width: The sizes of a row of logits, and of a hidden state.
        products: Those that it got. A device with no matrix instructions takes "vectors".

    >>> import numpy as np
    >>> head = Head(np.eye(3, 8, dtype=np.float16))
    >>> head.logits(np.arange(8, dtype=np.float32))
    array([0., 1., 2.], dtype=float32)
    """

    def __init__(
        self, weights: Array, format: str | None = None, *, products: Products = "vectors"
    ) -> None:
        self._head = _native.Head(kind_of(weights), weights, format, products)
        self.rows, self.width, self.products = self._head.describe()

    def logits(self, hidden: Array) -> Array:
        """In float32, from hidden states in float32, float16 or bfloat16.

        The last dimension is the hidden state. `torch.compile` breaks its graph here.
        """
        if is_traced(hidden):
            import torch

            return torch.compiler.disable(self.logits)(hidden)
        kind = kind_of(hidden)
        return kind.results([self._head.logits(kind, hidden)])[0]


class Markov:
    """A Markov draft, which adds `weights @ embeddings[last token]` to each step's logits.

    Both matrices are bytes in Q8_0, of one shape, and are held as a `Head` holds its own.
    """

    def __init__(self, embeddings: Array, weights: Array) -> None:
        self._markov = _native.Markov(kind_of(embeddings), embeddings, weights)

    def draft(
        self,
        logits: Array,
        first_token: Array | int,
        sampler: Sampler | None = None,
        slot: int = 0,
    ) -> Drafted:
        """A token for each row of the logits, going on from `first_token`.

        Each is the best one. With a sampler, it is drawn at a slot's temperature and with the noise
        of that slot's next draws, so far more are accepted. `torch.compile` breaks its graph here.
        """
        if is_traced(logits):
            import torch

            drafted: Drafted = torch.compiler.disable(self.draft)(
                logits, first_token, sampler, slot
            )
            return drafted
        if sampler is not None and not isinstance(sampler, Sampler):
            raise TypeError(f"sampler is a {type(sampler).__name__}, but must be a Sampler")
        kind, first = kind_of(logits), words("first_token", first_token)
        noise = None if sampler is None else (sampler._slots, slot)
        return Drafted(*kind.results(self._markov.draft(kind, logits, first, noise)))
