"""The error for mistakes that a user can correct."""


class RolecallError(ValueError):
    """Bad input or a bad setting. The message names the place, the cause and the way out."""
