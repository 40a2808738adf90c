"""The sampler's keywords, and the forms that they may take."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

import numpy as np

from . import _native
from ._kinds import is_tensor
from ._results import Array

IS_FLOAT = {name: is_float for name, is_float, _ in _native.array_settings()}
_ALWAYS_ARRAYS = {name for name, _, is_list in _native.array_settings() if is_list}
_ALWAYS_ARRAYS |= {"history_length", "index_map"}

TOKEN_LISTS = "history", "stop_tokens", "dry_breakers"
SEQUENCE_LISTS = "dry_breaker_sequences", "banned_sequences", "stop_sequences"


class Mapped(NamedTuple):
    """An array with a row for each request, which a row of logits finds through `index_map`."""

    array: Array


Floats: TypeAlias = float | Sequence[float] | Array | Mapped | None
Integers: TypeAlias = int | Sequence[int] | Array | Mapped | None
Tokens: TypeAlias = Sequence[int] | Sequence[Sequence[int]] | Array | Mapped | None
Sequences: TypeAlias = (
    Sequence[Sequence[int]] | Sequence[Sequence[Sequence[int]] | None] | Array | Mapped | None
)
Order: TypeAlias = Literal["transformers", "vllm", "sglang", "llama-cpp", "fish"]
Bias: TypeAlias = Mapping[int, float] | Sequence[tuple[int, float]]


class Settings(TypedDict, total=False):
    """A request's settings. One that is None has its default."""

    preset: Literal["llama-cpp", "transformers"] | None
    temperature: Floats
    top_k: Integers
    top_p: Floats
    min_p: Floats
    order: Order | None
    seed: Integers
    stream: Integers
    position: Integers
    repetition_penalty: Floats
    frequency_penalty: Floats
    presence_penalty: Floats
    penalty_window: Integers
    history: Tokens
    prompt_length: Integers
    stop_tokens: Tokens
    min_tokens: Integers
    max_tokens: Integers
    bias: Bias | Sequence[Bias | None] | None
    log_probs: int | tuple[Literal["raw", "adjusted", "final"], int] | None
    state: Floats
    logit_scale: Floats
    soft_cap: Floats
    guidance_scale: Floats
    dry_multiplier: Floats
    dry_base: Floats
    top_n_sigma: Floats
    typical_p: Floats
    xtc_probability: Floats
    xtc_threshold: Floats
    epsilon_cutoff: Floats
    eta_cutoff: Floats
    dynatemp_range: Floats
    dynatemp_exponent: Floats
    mirostat_tau: Floats
    mirostat_eta: Floats
    adaptive_target: Floats
    adaptive_decay: Floats
    dry_window: Integers
    dry_allowed_length: Integers
    no_repeat_ngram: Integers
    min_keep: Integers
    mirostat: Integers
    dry_breakers: Tokens
    dry_breaker_sequences: Sequences
    banned_sequences: Sequences
    stop_sequences: Sequences


class BatchSettings(Settings, total=False):
    """Those, and what only arrays need."""

    history_length: Integers
    bias_tokens: Tokens
    bias_amounts: Array | Mapped | None
    index_map: Sequence[int] | Array | None


def pairs_of(bias: Any) -> list[tuple[Any, Any]]:
    pairs = list(bias.items()) if isinstance(bias, Mapping) else bias
    if not isinstance(pairs, (list, tuple)) or not all(
        isinstance(pair, (list, tuple)) and len(pair) == 2 for pair in pairs
    ):
        raise TypeError("bias must be a dict from token ids to amounts, or a list of such pairs")
    if any(isinstance(token, (str, float)) for token, _ in pairs):
        raise TypeError("bias has a token id that is not an integer")
    return [(token, amount) for token, amount in pairs]


def _padded(rows: Sequence[Sequence[Any]], padding: float) -> list[list[Any]]:
    width = max([len(row) for row in rows])
    return [list(row) + [padding] * (width - len(row)) for row in rows]


def _is_rows(value: Any, of: Any) -> bool:
    is_list = isinstance(value, (list, tuple)) and not isinstance(value, Mapped)
    return is_list and len(value) > 0 and all(isinstance(row, of) for row in value)


def as_list(tokens: Any) -> Any:
    """One token, or any collection of them. A tensor on a GPU has to be read back."""
    tokens = tokens.tolist() if hasattr(tokens, "tolist") else tokens
    if isinstance(tokens, int):
        return [tokens]
    return list(tokens) if isinstance(tokens, (set, frozenset, range)) else tokens


def _token_rows(value: Any) -> list[Any] | None:
    """A list that has a list, an array or None for each row, as lists."""
    if _is_rows(value, object) and (value[0] is None or _is_collection(value[0])):
        return [[] if row is None else as_list(row) for row in value]
    return None


def _is_collection(value: Any) -> bool:
    return isinstance(value, (list, tuple, set, frozenset, range)) or getattr(value, "ndim", 0) > 0


def _bias_rows(bias: Any) -> list[list[tuple[Any, Any]]]:
    """A pair starts with a number, and a row does not."""
    is_by_row = _is_rows(bias, object) and not (_is_rows(bias[0], (int, float, np.number)))
    return [pairs_of([] if row is None else row) for row in (bias if is_by_row else [bias])]


def _sequence_rows(name: str, value: Sequence[Any]) -> list[list[Any]]:
    """Each row's sequences, with -1 between them. A sequence holds numbers, and a row does not."""
    refusal = f"{name} must be a list of lists of token ids, or one such for each row"
    if not all(each is None or _is_collection(each) for each in value):
        raise TypeError(refusal)
    lists = [as_list(each) for each in value]
    is_by_row = any(each is None or (len(each) > 0 and _is_collection(each[0])) for each in lists)
    rows = [[as_list(own) for own in row or []] for row in (lists if is_by_row else [lists])]
    if not all(_holds_numbers(own) for row in rows for own in row):
        raise TypeError(refusal)
    # One with an id that no token has never occurs.
    kept = [[own for own in row if all(0 <= token < 2**31 for token in own)] for row in rows]
    return [[token for own in row for token in [-1, *own]][1:] for row in kept]


def _holds_numbers(value: Any) -> bool:
    return _is_collection(value) and all(
        isinstance(each, (int, float)) or getattr(each, "ndim", None) == 0 for each in value
    )


def spelt_out(settings: Mapping[str, Any]) -> dict[str, Any]:
    """With the bias as two arrays, and lists of unequal lengths padded. `torch.compile` traces this."""
    given = {name: value for name, value in settings.items() if value is not None}
    if "bias" in given:
        if "bias_tokens" in given or "bias_amounts" in given:
            raise ValueError("bias is passed, but must be left out beside bias_tokens")
        pairs = _bias_rows(given.pop("bias"))
        given["bias_tokens"] = _padded([[token for token, _ in row] for row in pairs], -1)
        given["bias_amounts"] = _padded([[amount for _, amount in row] for row in pairs], 0.0)
    for name in SEQUENCE_LISTS:
        if (
            name in given
            and isinstance(given[name], (list, tuple))
            and not isinstance(given[name], Mapped)
        ):
            given[name] = _padded(_sequence_rows(name, given[name]), -1)
    for name in TOKEN_LISTS:
        if name not in given:
            continue
        if name != "history" and isinstance(given[name], (int, set, frozenset)):
            given[name] = as_list(given[name])
        elif (rows := _token_rows(given[name])) is not None:
            given[name] = _padded(rows, -1)
            if name == "history" and "history_length" not in given:
                given["history_length"] = [len(row) for row in rows]
    if "seed" in given and _is_rows(given["seed"], int):
        given["seed"] = [signed(seed) for seed in given["seed"]]
    return given


def signed(seed: int) -> int:
    return seed - 2**64 if 2**63 <= seed < 2**64 else seed


def is_one_value(name: str, value: object) -> bool:
    """Whether a setting is no array. The native part names those that it does not know."""
    return name not in IS_FLOAT or (isinstance(value, (int, float)) and name not in _ALWAYS_ARRAYS)


def numbers(name: str, value: Any, is_float: bool = False, narrow: bool = False) -> Array:
    """As float32, or as integers of 32 or 64 bits. With `narrow`, of 32."""
    if value is None:
        return None
    if is_tensor(value):
        dtype = value.dtype
        size, is_signed = dtype.itemsize, dtype.is_signed
        is_wrong = (
            dtype.is_complex
            or dtype.is_floating_point > is_float
            or (size == 1 and str(dtype) == "torch.bool")
        )
        if is_wrong and value.numel() > 0:
            raise TypeError(f"{name} is {dtype}, but must hold {_plural(is_float)}")
        if is_float:
            return value.float()
        is_word = size == 4 and not dtype.is_floating_point
        if narrow:
            return value if is_word else value.long().clamp(-(2**31), 2**31 - 1).int()
        return value if is_word and is_signed else value.long()
    try:
        array = np.from_dlpack(value) if _is_foreign(value) else np.asarray(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise TypeError(f"{name} is not an array of numbers on the CPU: {error}") from None
    if array.dtype.kind not in ("fiu" if is_float else "iu") and array.size > 0:
        raise TypeError(f"{name} is {array.dtype}, but must hold {_plural(is_float)}")
    if is_float:
        with np.errstate(over="ignore"):
            return array.astype(np.float32, copy=False)
    if array.dtype == np.int32 or (narrow and array.dtype == np.uint32):
        return array
    wide = array.astype(np.int64, copy=False)
    # An entry that names nothing must not wrap into one that does.
    return np.asarray(wide.clip(-(2**31), 2**31 - 1), np.int32) if narrow else wide


def _is_foreign(value: object) -> bool:
    return hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)


def _plural(is_float: bool) -> str:
    return "numbers" if is_float else "integers"
