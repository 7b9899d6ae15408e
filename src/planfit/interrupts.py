"""Makes Ctrl-C and a batch system's order to stop final, even where a library catches them and carries on."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_arrived = threading.Event()


def _stop(_number: int, _frame: FrameType | None) -> None:
    _arrived.set()
    raise KeyboardInterrupt


def raise_if_interrupted() -> None:
    """Call this before a result is given out. scikit-learn, for one, returns a half-trained network on Ctrl-C."""
    if _arrived.is_set():
        raise KeyboardInterrupt


@contextmanager
def watching(*names: str) -> Iterator[None]:
    """In the block these signals raise KeyboardInterrupt and are remembered, unless they have another handler."""
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    unhandled = (signal.SIG_DFL, signal.default_int_handler)
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = {n: signal.signal(n, _stop) for n in numbers if in_main_thread and signal.getsignal(n) in unhandled}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if before:
            _arrived.clear()


@contextmanager
def interruptible() -> Iterator[None]:
    """The block ends with KeyboardInterrupt if Ctrl-C was pressed during it, whatever it did about that."""
    with watching("SIGINT"):
        try:
            yield
        finally:
            raise_if_interrupted()
