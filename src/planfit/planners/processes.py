"""Stopping a process together with everything that it started."""

from contextlib import suppress

import psutil


def kill_descendants(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in process.children():
            kill_tree(child)


def kill_tree(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess, psutil.AccessDenied):  # Windows denies access to a process that is ending
        process.suspend()  # or it could start a child after they have been listed
        try:
            kill_descendants(process)
        finally:
            process.kill()
