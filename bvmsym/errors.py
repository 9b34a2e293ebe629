"""Every refusal is a `BvmError`, with one subclass for each cause."""

from typing import Any


class BvmError(Exception):
    """A request that bvmsym refuses. The message names the value, the cause and the way out."""


class InputError(BvmError, ValueError):
    """A value that cannot be read, or that is out of its range."""


class ShapeError(InputError):
    """Sizes that do not fit together."""


class RoundingError(InputError):
    """A rank or a sign that hangs on the last digits of a float."""


class TooLargeError(BvmError):
    """Input past a stated limit."""


class OutsideDomainError(InputError):
    """A point that breaks a constraint of the domain, or gives the noise an impossible mean."""


class EmptyInteriorError(InputError):
    """A domain that holds no ball, and so carries no density."""


class NotSymmetricError(InputError):
    """A quadratic form whose matrix is not symmetric."""


class DirectionError(BvmError):
    """A refusal with a witness: `direction` is a SymPy column along which the trouble lies."""

    def __init__(self, message: str, direction: Any = None) -> None:
        super().__init__(message)
        self.direction = direction


class NotConvexError(DirectionError, InputError):
    """A prior that curves downwards."""


class NoSolutionError(DirectionError):
    """g falls without bound on the solution set, so there is no x*."""


class NonUniqueSolutionError(DirectionError):
    """g is least at more than one point of the solution set."""


class NoConstructionError(BvmError):
    """The paper's construction does not exist for this problem, or does not apply to it."""


class CertificateError(BvmError):
    """A step of the proof fails. `step` is its name."""

    def __init__(self, message: str, step: str = "") -> None:
        super().__init__(message)
        self.step = step


class ImpossibleDataError(InputError):
    """Data that the model cannot give."""


class ImproperPosteriorError(DirectionError):
    """A posterior whose integral is infinite."""


class PrecisionError(BvmError):
    """A question that the working precision cannot settle."""


class FloatRangeError(PrecisionError, OverflowError):
    """An exact number that double precision cannot hold, where a float is needed."""

    def __init__(self, message: str = "") -> None:
        super().__init__(message or "A number of this problem is past the range of floats. Change the units.")


class ConvergenceError(BvmError):
    """A run that did not converge. `draws` holds what a sampler had made, for inspection only."""

    def __init__(self, message: str, draws: Any = None) -> None:
        super().__init__(message)
        self.draws = draws


class OtherOrderError(DirectionError):
    """A posterior that contracts on a scale other than the four, as under a quartic prior."""


class UndecidedError(BvmError):
    """An answer that depends on the sign of `expression`, which the symbols' assumptions leave open."""

    def __init__(self, message: str, expression: object = None) -> None:
        super().__init__(message)
        self.expression = expression


class NoPredictionError(BvmError):
    """The limit's error has no first-order term that can be trusted. `order` is that of the obstacle, if known."""

    def __init__(self, cause: str, order: object = None) -> None:
        known = "" if order is None else f" That moves mass of order up to {order}."
        super().__init__(f"{cause}{known}\nd.distance measures the error.")
        self.cause, self.order = cause, order

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.cause, self.order)


class FileError(BvmError):
    """A file that cannot be read, or must not or cannot be written."""
