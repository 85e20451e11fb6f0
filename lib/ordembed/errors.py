"""What the library raises: ``ValueError`` for bad input, these warnings for doubts."""


class OrdembedWarning(UserWarning):
    """A result was returned, but there is a reason to doubt it."""


class DataWarning(OrdembedWarning):
    """The data are odd, thin or partly skipped."""


class ConvergenceWarning(OrdembedWarning):
    """A solver stopped before it reached its tolerance."""
