"""The cases for test_ops.py: for each op, how to apply it to random inputs. Importing a family adds its cases."""

from . import arithmetic, arrays, images, randomness, sparse, state  # noqa: F401
from .inputs import Draw
from .registry import CASES, CHECKED_ELSEWHERE

__all__ = ["CASES", "CHECKED_ELSEWHERE", "Draw"]
