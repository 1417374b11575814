"""Imports TensorFlow without its start-up chatter. Anything else that it says still shows."""

import io
import logging
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

# Written by TensorFlow's C++ at every log level. Error 303 means "no NVIDIA driver".
CHATTER = re.compile(
    rb".*(absl::InitializeLog|oneDNN custom operations).*\n"
    rb"|.*cuInit.*\(303\).*\n(=== Source Location Trace.*\n.*cuda_status.*\n\n?)?"
)
# Logged by its Python: every TensorFlow 1 name is "deprecated", and Windows has no GPU support.
NOTICES = re.compile("deprecated|not available on native Windows")
STDERR = 2


@contextmanager
def without_chatter() -> Iterator[None]:
    printed = io.StringIO()  # a Windows console cannot be written while its descriptor is away
    with tempfile.TemporaryFile() as held, open(os.dup(STDERR), "wb") as real:
        os.dup2(held.fileno(), STDERR)
        try:
            with redirect_stderr(printed):
                yield
        except KeyboardInterrupt:  # the import is slow, and comes before any command's handler
            sys.exit(130)
        finally:
            os.dup2(real.fileno(), STDERR)
            held.seek(0)
            real.write(CHATTER.sub(b"", held.read()))
            sys.stderr.write(printed.getvalue())


os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")
logger = logging.getLogger("tensorflow")
logger.addFilter(lambda record: not NOTICES.search(record.getMessage()))
# TensorFlow loads all of Keras if it can import this: a third of our start-up, and we use none.
KERAS = "keras.src.optimizers"
sys.modules.setdefault(KERAS, None)  # type: ignore[arg-type]
with without_chatter():
    import tensorflow.compat.v1 as tf
    from tensorflow.core.protobuf import config_pb2
    from tensorflow.python.util._pywrap_util_port import IsMklEnabled as uses_onednn

    tf.get_logger()
for handler in logger.handlers:  # made while standard error was away
    if type(handler) is logging.StreamHandler:
        handler.setStream(sys.stderr)
if sys.modules[KERAS] is None:
    del sys.modules[KERAS]

__all__ = ["config_pb2", "tf", "uses_onednn", "without_chatter"]
