"""What the notebooks share: showing source and pictures, training with a live curve, exercises."""

from course.exercises import check, diagnosis
from course.showing import film, show, source
from course.training import train

__all__ = ["check", "diagnosis", "film", "show", "source", "train"]
