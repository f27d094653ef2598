"""The exceptions of the package."""


class Error(Exception):
    """A program failed, or an input cannot be handed to it. `hint` says what to do, and may be empty."""

    __module__ = "gae"

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return "\nhint: ".join([self.message, *self.hint.splitlines()])


class Stopped(Error):
    """A time limit or a signal stopped the run. It has saved, and the same call continues it."""

    __module__ = "gae"
