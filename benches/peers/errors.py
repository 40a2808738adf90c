"""The one kind of failure that is reported in a line, with no traceback."""


class BenchError(Exception):
    """A bad argument, a missing tool, or a peer that failed or gave a wrong answer."""
