"""The exception that the plugin reports as wrong input."""


class BadInputError(Exception):
    pass
