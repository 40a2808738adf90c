import numpy as np
import pytest
from cards import ROCM, Card

import wavepick

VIEWS = {
    "whole": lambda x: x,
    "last step": lambda x: x[:, -1, :],
    "one row": lambda x: x[1, 2],
    "some columns": lambda x: x[..., 3:500],
    "one column": lambda x: x[..., :1],
    "uneven rows": lambda x: x[:, :2],
    "reversed": lambda x: x[::-1, 0, ::-1],
    "transposed": lambda x: x[0, :, :20].T,
    "no rows": lambda x: x[:0],
}


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("view", VIEWS)
def test_any_view_gives_a_stable_sorts_entries(place, logits, view, dtype):
    rows = VIEWS[view](logits.astype(dtype))
    k = min(7, rows.shape[-1])
    for largest in (True, False):
        expected = np.argsort(-rows if largest else rows, kind="stable")[..., :k]
        values, indices = map(place.get, wavepick.top_k(place.put(rows), k, largest=largest))
        np.testing.assert_array_equal(indices, expected)
        np.testing.assert_array_equal(values, np.take_along_axis(rows, expected, -1), strict=True)
    np.testing.assert_array_equal(place.get(wavepick.argmax(place.put(rows))), rows.argmax(-1))


def test_unsorted_has_the_same_entries(place, logits):
    found = place.get(wavepick.top_k(place.put(logits), 300, sorted=False).indices)
    np.testing.assert_array_equal(np.sort(found), np.sort(np.argsort(-logits)[..., :300]))


@pytest.mark.parametrize("form", [list, np.int32, np.int64, np.uint8, "there"])
def test_ranges(place, form):
    def given(*entries):
        if form == "there":
            return place.put(np.repeat(np.int64(entries), 2))[::2]
        return form(entries)

    ramp = place.put(np.tile(np.arange(8, dtype=np.float32), (4, 1)))
    values, indices = wavepick.top_k(ramp, 2, lengths=given(8, 1, 0, 99))
    assert place.get(indices).tolist() == [[7, 6], [0, -1], [-1, -1], [7, 6]]
    assert place.get(values)[1].tolist() == [0, -np.inf]
    found = wavepick.argmax(ramp, starts=given(1, 2, 3, 4), ends=given(5, 2, 99, 5))
    assert place.get(found).tolist() == [3, -1, 4, 0]
    found = wavepick.top_k(ramp, 1, lengths=given(4, 13), rows_per_sequence=2, compression=2)
    assert place.get(found.indices).ravel().tolist() == [0, 1, 5, 5]


def test_results_on_the_host_are_numpys_own(logits):
    logits.flags.writeable = False
    values, indices = wavepick.top_k(np.broadcast_to(logits[0, 0], (5, 700)), 0)
    assert (type(values), values.shape, indices.dtype) == (np.ndarray, (5, 0), np.int64)
    assert wavepick.argmax(np.float32([np.nan, 1, 1])) == 1
    assert wavepick.argmax(np.zeros((2, 0), np.float32)).tolist() == [-1, -1]


def test_another_librarys_arrays_come_back_as_its_own(logits):
    import array_api_strict as xp

    found = wavepick.top_k(xp.asarray(logits[0]), 2, lengths=xp.asarray([700, 1, 0]))
    assert {type(array) for array in found} == {type(xp.asarray(0))}
    assert np.from_dlpack(found.indices)[1:].tolist() == [[0, -1], [-1, -1]]


def test_rows_are_read_where_they_lie_when_the_work_runs(card, logits):
    rows, lengths = card.put(logits)[:, -1, :], card.put(np.int64([700] * 4))
    found, replay = card.capture(lambda: wavepick.argmax(rows, lengths=lengths))
    for column in (5, 9):
        rows[:, column], lengths[3] = 100 + column, column
        replay()
        assert card.get(found).tolist() == [column] * 3 + [rows[3, :column].argmax()]


def test_a_card_is_used_that_is_not_the_current_one(monkeypatch, logits):
    second = Card(ROCM, 1).install(monkeypatch)
    assert (second.get(wavepick.argmax(second.put(logits))) == logits.argmax(-1)).all()
    with pytest.raises(
        ValueError, match="lengths is on ROCm device 0, but must be on ROCm device 1"
    ):
        wavepick.argmax(second.put(logits[0]), lengths=Card(ROCM).put([1, 2, 3]))


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"logits": [1.0, 2.0]}, TypeError, "logits is a list"),
        ({"logits": np.zeros(3)}, TypeError, "logits is float64"),
        ({"logits": np.zeros(3, np.int32)}, TypeError, "logits is int32"),
        ({"logits": np.zeros(3, ">f4")}, TypeError, "logits is an array that DLPack"),
        ({"logits": np.zeros((), np.float32)}, ValueError, "logits is a scalar"),
        ({"k": -1}, ValueError, "k is -1"),
        ({"k": 2.0}, TypeError, "k is 2.0"),
        ({"k": 2**40}, ValueError, "k is 1099511627776, past the limit"),
        ({"lengths": [1, 2, 3]}, ValueError, "lengths is for 3 rows, but must be for 2"),
        ({"lengths": [1.5, 2]}, TypeError, "lengths is float64"),
        ({"starts": "ab"}, TypeError, "starts is"),
        ({"lengths": [1, 2], "ends": [1, 2]}, ValueError, "ends is passed"),
        ({"lengths": [1], "rows_per_sequence": 3}, ValueError, "rows_per_sequence is 3"),
        ({"compression": 2}, ValueError, "lengths is missing"),
    ],
)
def test_an_error_names_its_argument(place, change, error, message):
    with pytest.raises(error, match=message):
        wavepick.top_k(**{"logits": place.put(np.zeros((2, 3), np.float32)), "k": 1} | change)


@pytest.mark.parametrize("page_size", [1, 48])
@pytest.mark.parametrize("table_map", [None, [3, 0, 0] * 4])
def test_places_are_the_indices_through_the_page_table(place, logits, page_size, table_map):
    table = np.random.default_rng(3).permutation(2800).astype(np.int32).reshape(4, 700)
    ranges = {"lengths": [700, 5, 300, 0], "rows_per_sequence": 3}
    indices = wavepick.top_k(logits, 20, **ranges).indices
    rows = np.reshape(table_map or np.arange(4).repeat(3), (4, 3, 1))
    expected = table[rows, indices // page_size] * page_size + indices % page_size
    pages = {"page_size": page_size, "page_count": 2800, "table_map": table_map}
    narrow = place.put(table)[:, : -(-700 // page_size)]
    found = wavepick.paged_top_k(place.put(logits), 20, narrow, **pages, **ranges)
    np.testing.assert_array_equal(
        place.get(found.places), np.where(indices < 0, -1, expected).astype(np.int32), strict=True
    )
    assert place.get(found.status).tolist() == [[0] * 3] * 4


def test_a_page_outside_the_cache_is_an_error_on_the_host_and_a_status_on_a_card(card):
    scores, table = np.array([[0, 1], [0, 1]], np.float32), [[2, 3], [1, 0]]
    with pytest.raises(ValueError, match="^page_table is 3 in entry 1"):
        wavepick.paged_top_k(scores, 2, table, page_size=1, page_count=3)
    found = wavepick.paged_top_k(card.put(scores), 2, table, page_size=1, page_count=3)
    assert card.get(found.places).tolist() == [[-1, 2], [0, 1]]
    assert card.get(found.status).tolist() == [wavepick.Status.BAD_MAP, 0]
