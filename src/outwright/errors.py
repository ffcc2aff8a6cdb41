"""The errors that Outwright raises. Each message names the cause and, where there is one, the remedy."""


class OutwrightError(Exception):
    """Base of every error that Outwright raises on purpose."""


class InputError(OutwrightError):
    """A file, text or option can't be used as given."""


class ModelError(OutwrightError):
    """A model or server can't be loaded, or gave no usable answer."""


class ContextError(ModelError):
    """A prompt doesn't fit the model's context."""
