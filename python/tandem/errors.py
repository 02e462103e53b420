"""What Tandem raises, beside TypeError and MemoryError."""


class TandemError(RuntimeError):
    """A plugin or a run failed."""


class InputError(TandemError, ValueError):
    """A file, name, setting or shape is wrong. The message says which, and the fix."""


class TandemWarning(UserWarning):
    """A file or setting is valid, and unlikely to do what was meant."""
