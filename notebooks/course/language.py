"""Hints, captions and figures in Chinese, for the notebooks in the folder zh."""

import re
import tomllib
from functools import cache
from pathlib import Path

# Those of Windows, then macOS, then Linux. Matplotlib brings no Chinese font of its own.
FONTS = [
    *["Microsoft YaHei", "SimHei", "PingFang SC", "Hiragino Sans GB", "Heiti TC"],
    *["Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"],
]
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def is_chinese() -> bool:
    return Path.cwd().name == "zh"


@cache
def catalogue() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("zh.toml").read_text("utf-8"))


def translated(text: str) -> str:
    """A text whose numbers vary is listed with {} for each of them."""
    if not is_chinese():
        return text
    if pattern := catalogue().get(NUMBER.sub("{}", text)):
        return pattern.format(*NUMBER.findall(text))
    return catalogue().get(text, text)


@cache
def chinese_font() -> str | None:
    from matplotlib.font_manager import fontManager

    return next((font for font in FONTS if font in fontManager.get_font_names()), None)
