"""The functions that open the widgets. Their libraries load only when one is called."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bvmsym.api.derivation import Derivation
from bvmsym.api.tomography import Scan
from bvmsym.errors import InputError
from bvmsym.inputs.given import ScalarLike, TableLike
from bvmsym.model.model import Model, require_model

if TYPE_CHECKING:
    from bvmsym.widgets.checker import AnswerChecker
    from bvmsym.widgets.claims import ClaimsBrowser
    from bvmsym.widgets.explorer import Explorer
    from bvmsym.widgets.scan import ScanViewer


def explore(
    model: Model | str = "example-2.1",
    x_true: TableLike | None = None,
    views: str | Sequence[str] = ("geometry", "comparison", "atlas", "solution"),
    *,
    y_exact: TableLike | None = None,
    gamma: ScalarLike | None = None,
    counts: TableLike | None = None,
) -> "Explorer":
    """Linked, live views of one problem. Drag x0 or the truth, or edit the boxes.

    Parameters
    ----------
    model, x_true : a problem with 2 to 10 unknowns. Or, with no x_true, a preset's name such as "example-5".
    views : those to show. Each works alone, and "geometry" brings "magnified" with it.
    y_exact, gamma, counts : as in `derive` and `functional`.
    """
    from bvmsym.widgets.explorer import Explorer
    from bvmsym.widgets.presets import TITLES, preset
    from bvmsym.widgets.state import from_description, initial

    given = {"x_true": x_true, "y_exact": y_exact, "gamma": gamma, "counts": counts}
    has_data, shown = x_true is not None or y_exact is not None, [views] if isinstance(views, str) else views
    if not isinstance(model, str):
        if not has_data:
            raise InputError("explore needs x_true or y_exact with a model.")
        return Explorer(initial(require_model(model), x_true, y_exact, gamma, counts), shown)
    if model not in TITLES:
        raise InputError(f"The preset {model!r} is not known. Use one of {', '.join(TITLES)}.")
    own = {name: value for name, value in preset(model).items() if not (has_data and name in ("x_true", "y_exact"))}
    return Explorer(from_description(own | {name: value for name, value in given.items() if value is not None}), shown)


def browse_claims() -> "ClaimsBrowser":
    """Choose one of the paper's claims, and see printed beside derived, with the witness."""
    from bvmsym.widgets.claims import ClaimsBrowser

    return ClaimsBrowser()


def check_my_answer(derivation: Derivation) -> "AnswerChecker":
    """Boxes for an answer to a problem, marked by `derivation.check`."""
    from bvmsym.widgets.checker import AnswerChecker

    if not isinstance(derivation, Derivation):
        raise InputError(f"This needs the result of bvm.derive, and was given a {type(derivation).__name__}.")
    return AnswerChecker(derivation)


def explore_scan(scan: Scan) -> "ScanViewer":
    """Click a pixel or draw a region, and see its posterior against the predicted law."""
    from bvmsym.widgets.scan import ScanViewer

    if not isinstance(scan, Scan):
        raise InputError(f"This needs a Scan, and was given a {type(scan).__name__}.")
    return ScanViewer(scan)
