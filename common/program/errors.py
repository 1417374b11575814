"""Faults that the user can fix, and how they end a command: one line, no traceback."""

import difflib
import io
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

USERS_FILES: set[str] = set()  # of the code that the user has named


class UserError(Exception):
    """Its message names the cause and the cure."""

    exit_code = 1


class UsageError(UserError):
    """Something is wrong with the command as it was typed."""

    exit_code = 2


class FileInUse(UserError):
    """Windows will not replace a file that another program has open."""


def unknown(kind: str, word: str, known: Iterable[str], cure: str = "") -> UsageError:
    """Offers a known word if one is close, and otherwise the cure or all the known words."""
    by_lowercase = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(word.lower(), by_lowercase, n=1, cutoff=0.7)
    cure = cure or f"choose from {', '.join(by_lowercase.values())}"
    advice = f"did you mean {by_lowercase[nearest[0]]}?" if nearest else cure
    return UsageError(f"unknown {kind} {word!r}; {advice}")


def note(message: str) -> None:
    """Tell the user something that is not a result."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def users_traceback() -> Iterator[None]:
    """A fault in the user's own code is shown as Python shows it, from their first line on."""
    try:
        yield
    except Exception as raised:
        error: BaseException | None = raised
        while error:
            trace = error.__traceback__
            while trace and trace.tb_frame.f_code.co_filename not in USERS_FILES:
                trace = trace.tb_next
            theirs = trace or (isinstance(error, SyntaxError) and error.filename in USERS_FILES)
            if theirs and not isinstance(error, UserError):
                traceback.print_exception(type(error), error, trace)
                sys.exit(1)
            error = None if isinstance(error, UsageError) else error.__context__
        raise


@contextmanager
def clean_exit() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe may not take Chinese
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with users_traceback():
            yield
        sys.stdout.flush()  # now, so that a closed pipe is caught below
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
