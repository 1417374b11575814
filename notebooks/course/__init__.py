"""What the notebooks share: showing source and pictures, training with a live curve, exercises.

Any Python can read this file, so that a notebook in the wrong kernel can say so.
"""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

MODULES = {"check": "exercises", "diagnosis": "exercises", "train": "training"}
__all__ = ["check", "diagnosis", "film", "show", "source", "train"]
NEEDED = ("tensorflow", "ale_py", "pydantic", "tensorboardX", "common")


class WrongKernel(Exception):
    def _render_traceback_(self) -> Any:  # Jupyter shows this in place of a traceback
        return [str(self)]


def check_kernel() -> None:
    if sys.version_info[:2] != (3, 14) or not all(map(find_spec, NEEDED)):
        kernel = f"Python {sys.version.split()[0]}, {sys.executable}"
        raise WrongKernel(
            f"This kernel ({kernel}) does not have the course. Activate the project's Python 3.14 "
            'environment, run pip install -e ".[notebooks]", and start `jupyter lab` from there.\n'
            "当前内核没有安装本课程。请激活本项目的 Python 3.14 虚拟环境，执行 "
            'pip install -e ".[notebooks]"，再从这个环境启动 jupyter lab。'
        )


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"course.{MODULES.get(name, 'showing')}"), name)
