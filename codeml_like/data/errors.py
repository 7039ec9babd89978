"""The one kind of error that a user can mend."""


class InputError(Exception):
    """A mistake in the user's files or options. The message names file, place and cause."""
