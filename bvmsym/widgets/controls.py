"""Controls as HTML. Each reports under its name, and takes its value from the frame."""

from collections.abc import Mapping
from html import escape


def row(*controls: str) -> str:
    return f'<div class="bvm-row">{"".join(controls)}</div>'


def _labelled(label: str, control: str) -> str:
    return f"<label>{escape(label)}{control}</label>"


def entry(name: str, label: str, size: float, example: str = "", kind: str = "text") -> str:
    """A text is sent once it is entered, and a search at each key."""
    quiet = 'autocomplete="off" spellcheck="false"'
    box = f'<input type="{kind}" name="{name}" style="width:{size}em" placeholder="{escape(example)}" {quiet}>'
    return _labelled(label, box)


def choice(name: str, label: str, options: Mapping[str, str], lines: int = 0) -> str:
    """`options` has the text for each value."""
    listed = "".join(f'<option value="{escape(value)}">{escape(text)}</option>' for value, text in options.items())
    box = (
        f'<select name="{name}" aria-label="{escape(label or name)}"{f" size={lines}" * bool(lines)}>{listed}</select>'
    )
    return _labelled(label, box) if label else box


def slider(name: str, label: str, low: float, high: float, step: float) -> str:
    """The frame gives its readout too, as the value `name:text`."""
    track = f'<input type="range" name="{name}" min="{low}" max="{high}" step="{step}" style="width:7.5em">'
    return _labelled(label, f'{track}<output name="{name}"></output>')


def tick(name: str, label: str) -> str:
    return f'<label><input type="checkbox" name="{name}">{escape(label)}</label>'


def button(name: str, text: str, value: str = "", enabled: bool = True) -> str:
    return f'<button name="{name}" value="{escape(value)}"{" disabled" * (not enabled)}>{escape(text)}</button>'
