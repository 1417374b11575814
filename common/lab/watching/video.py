"""Writes an MP4 that PowerPoint and browsers can play."""

from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np

from common.program.errors import UserError


def write_video(file: IO[bytes], pictures: Iterable[np.ndarray], pictures_a_second: float) -> None:
    try:
        from imageio_ffmpeg import write_frames
    except ImportError:
        raise UserError("--video needs FFmpeg: pip install imageio-ffmpeg") from None
    first = next(pictures := iter(pictures))
    writer = write_frames(
        str(Path(file.name).resolve()),
        first.shape[1::-1],
        fps=pictures_a_second,
        macro_block_size=1,
        ffmpeg_log_level="error",
        output_params=[
            "-f",
            "mp4",
            "-vf",
            "pad=ceil(iw/2)*2:ceil(ih/2)*2",
        ],  # H.264 needs even sides
    )
    with closing(writer):
        writer.send(None)
        for picture in chain([first], pictures):
            writer.send(np.ascontiguousarray(picture))
