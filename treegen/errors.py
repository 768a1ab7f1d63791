"""The errors that a user can cause."""


class TreegenError(ValueError):
    """A mistake in the input or the options. The message says how to mend it.

    `advice.option` spells any option that it names.
    """
