"""What can go wrong at a bench. Every message names the cause, and the cure where one is known."""


class BenchError(Exception):
    """The bench cannot do what was asked."""


class GlitchError(BenchError):
    """A fault that may not come back, so that the step is worth another try."""
