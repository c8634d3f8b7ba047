"""Every error that triasa raises on purpose. Each message is one line."""


class TriasaError(Exception):
    """The base class of triasa's errors. Its message is one line that names the cause."""


class InputError(TriasaError, ValueError):
    """An input file or value is invalid."""


class NoProteinError(InputError):
    """A valid file has no measurable protein."""


class UsageError(TriasaError, ValueError):
    """An argument is invalid, whatever the content of the files."""


class DatabaseError(TriasaError):
    """A database cannot be opened, queried or written."""


def summarise_error(error: BaseException) -> str:
    """The first line of another library's error, for use as the cause in a message."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error).strip().partition("\n")[0] or type(error).__name__
