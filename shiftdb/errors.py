"""Every error that shiftdb raises on purpose. Each message names the cause and what to do."""


class ShiftDBError(Exception):
    """Base of all shiftdb errors."""


class InputError(ShiftDBError, ValueError):
    """A structure, file, peak list or option that cannot be used."""


class StoreError(ShiftDBError):
    """The database cannot be reached, opened or written."""


class SchemaError(StoreError):
    """The database was written by an older or a newer shiftdb."""


class NoDataError(ShiftDBError):
    """The database lacks the data, or the fitted model, that the request needs."""


class MissingDependencyError(ShiftDBError):
    """An optional package is not installed."""
