"""A card for the tests: the test runtime's, under arrays that are NumPy's but for their DLPack device.

The runtime does nothing until it is waited for, so a read-back that came too soon would find garbage.
"""

import ctypes
import os

import numpy as np

from wavepick import _eager, _head, _kinds, _sampler

ROCM, CUDA = 10, 2

_pointer = ctypes.pythonapi.PyCapsule_GetPointer
_pointer.restype, _pointer.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]


class OnCard(np.ndarray):
    """It lies in the host's memory, which the runtime's kernels can reach."""

    def __array_finalize__(self, source):
        self.device_id = getattr(source, "device_id", None)


class Card(_kinds.Kind):
    def __init__(self, device_type, number=0):
        super().__init__()
        self.device_id = device_type, number
        self.runtime = ctypes.CDLL(os.environ["WAVEPICK_TEST_RUNTIME"])
        self._held, self._stream = [], ctypes.c_void_p()
        self.runtime.hipSetDevice(number)
        assert self.runtime.hipStreamCreateWithFlags(ctypes.byref(self._stream), 1) == 0
        self.runtime.hipSetDevice(0)

    def put(self, array):
        """The same memory, as the card's."""
        array = np.asarray(array).view(OnCard)
        array.device_id = self.device_id
        self._held.append(array)
        return array

    def get(self, array):
        assert array.device_id == self.device_id
        self.wait()
        return np.array(array, subok=False)

    def wait(self):
        assert self.runtime.hipStreamSynchronize(self._stream) == 0

    def label(self, capsule, device_id=None):
        """A DLTensor's device follows its data pointer."""
        place = (ctypes.c_int32 * 2).from_address(_pointer(capsule, b"dltensor") + 8)
        place[:] = device_id or self.device_id
        return capsule

    def capture(self, work):
        """What the work returned, and a function that replays it."""
        graph = ctypes.c_void_p()
        assert self.runtime.hipStreamBeginCapture(self._stream, 0) == 0
        try:
            result = work()
        finally:
            assert self.runtime.hipStreamEndCapture(self._stream, ctypes.byref(graph)) == 0
        return result, lambda: self.runtime.hipGraphLaunch(graph, self._stream)

    def export(self, array, name):
        if not isinstance(array, OnCard):
            return super().export(array, name)
        return self.label(np.asarray(array).__dlpack__(), array.device_id)

    def dense(self, array):
        return (
            self.put(np.array(array, order="C"))
            if isinstance(array, OnCard)
            else super().dense(array)
        )

    def empty(self, sizes, dtype):
        array = self.put(np.full(sizes, -77, dtype))
        return array, array.ctypes.data

    def part(self, words, first, sizes, dtype):
        return self.put(super().part(words, first, sizes, dtype))

    def stream(self):
        return self._stream.value

    def install(self, monkeypatch):
        def kind_of(array):
            return self if isinstance(array, OnCard) else _kinds.kind_of(array)

        def numbers(name, value, *arguments, **options):
            return (
                value if isinstance(value, OnCard) else on_host(name, value, *arguments, **options)
            )

        on_host = _eager.numbers
        for module in (_eager, _sampler):
            monkeypatch.setattr(module, "kind_of", kind_of)
            monkeypatch.setattr(module, "numbers", numbers)
        monkeypatch.setattr(_head, "kind_of", kind_of)
        monkeypatch.setattr(_sampler, "on_device", lambda _: self)
        self.device = "card"
        return self


class Host:
    device = None
    put = get = staticmethod(np.asarray)
