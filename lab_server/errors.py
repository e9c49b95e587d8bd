class LabError(Exception):
    """Something that the user can mend. The message says what, and needs no traceback."""
