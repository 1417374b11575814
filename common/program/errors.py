"""Faults that the user can fix, and how they end a command: one line, no traceback."""

import difflib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Its message names the cause and the cure."""

    exit_code = 1


class UsageError(UserError):
    """Something is wrong with the command as it was typed."""

    exit_code = 2


def unknown(kind: str, word: str, known: Iterable[str]) -> UsageError:
    nearest = difflib.get_close_matches(word.lower(), list(known), n=1, cutoff=0)
    return UsageError(f"unknown {kind} {word!r}; did you mean {nearest[0]}?")


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def clean_exit() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        note(f"error: {error}")
        sys.exit(error.exit_code)
    except BrokenPipeError:  # as in `python -m ... | head`; Python flushes once more on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        note(f"error: {error}; check the path, its permissions and the free disk space")
        sys.exit(1)
    except MemoryError as error:
        note(f"error: out of memory ({error}); lower --memory-size or --batch-size")
        sys.exit(1)
    except KeyboardInterrupt:
        note("interrupted")
        sys.exit(130)
