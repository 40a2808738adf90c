"""The calls as custom operators, which `torch.compile` keeps whole in its graph."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from . import _eager
from ._eager import Beside, Pages, Ranges
from ._results import Array, Draws
from ._settings import Mapped, is_one_value, signed, spelt_out
from ._torch import random_seed


def _top_k(
    logits: Tensor,
    k: int,
    switches: list[bool],
    starts: Tensor | None,
    lengths: Tensor | None,
    ends: Tensor | None,
    sequences: list[int],
) -> list[Tensor]:
    (largest, is_sorted, has_values), (rows_each, compression) = switches, sequences
    ranges = starts, lengths, ends
    found = _eager.top_k(
        logits, k, (largest, is_sorted, has_values), ranges, (rows_each, compression)
    )
    return [array for array in found if array is not None]


def _top_k_shapes(logits: Tensor, k: int, switches: list[bool], *_: Any) -> list[Tensor]:
    rows = logits.shape[:-1]
    if not switches[2]:
        return [logits.new_empty(rows, dtype=torch.int64)]
    return [logits.new_empty((*rows, k), dtype=dtype) for dtype in (logits.dtype, torch.int64)]


def _paged_top_k(
    logits: Tensor,
    k: int,
    switches: list[bool],
    starts: Tensor | None,
    lengths: Tensor | None,
    ends: Tensor | None,
    page_table: Tensor,
    table_map: Tensor | None,
    sizes: list[int],
) -> list[Tensor]:
    (largest, is_sorted), (rows_each, compression, page_size, page_count) = switches, sizes
    ranges, pages = (starts, lengths, ends), (page_table, table_map, page_size, page_count)
    found = _eager.paged_top_k(
        logits, k, (largest, is_sorted), ranges, (rows_each, compression), pages
    )
    return list(found)


def _paged_top_k_shapes(logits: Tensor, k: int, *_: Any) -> list[Tensor]:
    rows = logits.shape[:-1]
    return [logits.new_empty(sizes, dtype=torch.int32) for sizes in ((*rows, k), rows)]


def _sample(
    logits: Tensor,
    names: str,
    arrays: list[Tensor],
    floats: list[float],
    integers: list[int],
    masks: Tensor | None,
    mask_map: Tensor | None,
    unconditional: Tensor | None,
    token_map: Tensor | None,
    vocabulary: int | None,
    row_map: Tensor | None,
    count_kept: bool,
    best: int,
) -> list[Tensor]:
    """Each of `names` is a setting, a colon, and either which list has its value or the value."""
    tensors = iter(arrays)
    lists = {
        "array": tensors,
        "mapped": map(Mapped, tensors),
        "float": iter(floats),
        "int": iter(integers),
    }
    settings: dict[str, Any] = {}
    for name, source in (entry.split(":") for entry in names.split()):
        settings[name] = next(lists[source]) if source in lists else source
    if best >= 0:
        settings["log_probs"] = settings["log_probs"], best
    beside = masks, mask_map, unconditional, row_map, token_map, vocabulary
    draws = _eager.sample(logits, settings, beside, count_kept)
    # An operator's outputs share no memory.
    return [draws.tokens, *(field.clone() for field in draws[1:] if field is not None)]


def _gives_state(names: str) -> bool:
    return "mirostat:" in names or "adaptive_target:" in names


def _sample_shapes(logits: Tensor, names: str, *arguments: Any) -> list[Tensor]:
    row_map, count_kept, best = arguments[-3:]
    rows = logits.shape[:-1] if row_map is None else row_map.shape
    forms = [(rows, torch.int64), (rows, torch.int32)] + [(rows, torch.int32)] * count_kept
    if best >= 0:
        forms += [(rows, torch.float32), ((*rows, best), torch.int64)]
        forms += [((*rows, best), torch.float32)] * 2
    forms += [(rows, torch.float32)] * _gives_state(names)
    return [logits.new_empty(sizes, dtype=dtype) for sizes, dtype in forms]


def _score(logits: Tensor, ids: Tensor, factors: list[float], order: str) -> list[Tensor]:
    return list(_eager.score(logits, ids, (factors[0], factors[1], factors[2]), order))


def _score_shapes(logits: Tensor, ids: Tensor, *_: Any) -> list[Tensor]:
    return [logits.new_empty(ids.shape, dtype=dtype) for dtype in (torch.float32, torch.int32)]


_TOP_K = torch.library.custom_op("wavepick::top_k", _top_k, mutates_args=())
_TOP_K.register_fake(_top_k_shapes)
_PAGED_TOP_K = torch.library.custom_op("wavepick::paged_top_k", _paged_top_k, mutates_args=())
_PAGED_TOP_K.register_fake(_paged_top_k_shapes)
_SAMPLE = torch.library.custom_op("wavepick::sample", _sample, mutates_args=())
_SAMPLE.register_fake(_sample_shapes)
_SCORE = torch.library.custom_op("wavepick::score", _score, mutates_args=())
_SCORE.register_fake(_score_shapes)


def _integer(value: Any) -> Any:
    return value if isinstance(value, (int, float)) else int(value)


def _tensor(value: Any) -> Tensor | None:
    return None if value is None else torch.as_tensor(value).detach()


def top_k(
    logits: Array,
    k: int,
    switches: tuple[bool, bool, bool],
    ranges: Ranges,
    sequences: tuple[int, int],
) -> tuple[Array | None, Array]:
    starts, lengths, ends = [_tensor(given) for given in ranges]
    found = _TOP_K(
        logits.detach(), _integer(k), list(switches), starts, lengths, ends, list(sequences)
    )
    return found[0] if switches[2] else None, found[-1]


def paged_top_k(
    logits: Array,
    k: int,
    switches: tuple[bool, bool],
    ranges: Ranges,
    sequences: tuple[int, int],
    pages: Pages,
) -> list[Array]:
    tensors, sizes = [_tensor(given) for given in (*ranges, *pages[:2])], [*sequences, *pages[2:]]
    found: list[Array] = _PAGED_TOP_K(logits.detach(), _integer(k), list(switches), *tensors, sizes)
    return found


def sample(logits: Array, settings: Mapping[str, Any], beside: Beside, count_kept: bool) -> Draws:
    given = spelt_out(settings)
    if "seed" not in given:
        # The operator is then a pure function, which the compiler may merge or drop.
        given["seed"] = random_seed(logits.device)
        given.pop("stream", None)
    best = given.get("log_probs", -1)
    if "log_probs" in given:
        given["log_probs"], best = best if isinstance(best, tuple) else ("final", best)
    names, arrays, floats, integers = [], [], [], []
    for name, value in given.items():
        if not is_one_value(name, value):
            is_mapped = isinstance(value, Mapped)
            source = "mapped" if is_mapped else "array"
            arrays.append(_tensor(value.array if is_mapped else value))
        elif isinstance(value, float):
            source = "float"
            floats.append(value)
        elif isinstance(value, int):
            source = "int"
            integers.append(signed(value))
        elif isinstance(value, str) and value.replace("-", "").isalpha():
            source = value
        else:
            raise TypeError(f"{name} is not a setting, or has a value that it does not take")
        names.append(name + ":" + source)
    words, mask_map, unconditional, row_map, token_map = [_tensor(given) for given in beside[:5]]
    found = _SAMPLE(
        logits.detach(),
        " ".join(names),
        arrays,
        floats,
        integers,
        words,
        mask_map,
        unconditional,
        token_map,
        beside[5],
        row_map,
        count_kept,
        _integer(best),
    )
    found, state = (found[:-1], found[-1]) if _gives_state(" ".join(names)) else (found, None)
    fields = found if count_kept else [found[0], found[1], None, *found[2:]]
    return Draws(**dict(zip(Draws._fields, fields, strict=False)), state=state)


def score(logits: Array, ids: Any, factors: tuple[float, float, float], order: str) -> list[Array]:
    found: list[Array] = _SCORE(
        logits.detach(), _tensor(ids), [float(each) for each in factors], order
    )
    return found
