"""A document as one page, which needs no server and makes no request."""

import base64
import hashlib
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from bvmsym.present.documents.document import Document, Paragraph
from bvmsym.present.printers.html import inline_html, section_html, style
from bvmsym.present.printers.text import inline_text

LAYOUT = """:root { color-scheme: light dark; }
body { margin: 0 auto; max-width: 56em; overflow-wrap: break-word; padding: 0 12px 2em; }
main.bvm { font-size: 16px; }
main.bvm h4 { margin-top: 1.4em; }
main.bvm nav:not([hidden]) { display: flex; gap: 12px; margin: 1em 0; }
main.bvm nav button { padding: 8px 16px; }
main.bvm input[type="range"] { flex: 1; }
@media print { [data-step] { display: block; } main.bvm nav { display: none !important; } }"""
BUTTONS = '<nav hidden><button name="next">Next step</button><button name="all">Show all</button></nav>'


def to_page(document: Document, frames: Sequence[str] = (), stepwise: bool = False) -> str:
    """`frames` are pictures from the smallest σ up. With `stepwise`, the sections are revealed one at a time."""
    script = files(__package__).joinpath("page.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    title = Paragraph(document.title or "bvmsym")
    sections = "\n".join(f"<div{' data-step' * stepwise}>{section_html(own)}</div>" for own in document.sections)
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n<link rel="icon" href="data:,">\n'
        f"<title>{escape(inline_text(title))}</title>\n<style>{style()}{LAYOUT}</style>\n</head>\n"
        f'<body><main class="bvm">\n<h3>{inline_html(title)}</h3>\n{sections}\n{BUTTONS * stepwise}\n'
        f"{_pictures(frames) if frames else ''}</main>\n<script>{script}</script>\n</body>\n</html>\n"
    )


def _pictures(frames: Sequence[str]) -> str:
    last = len(frames) - 1
    slider = f'<input type="range" name="sigma" aria-label="σ" min="0" max="{last}" value="{last}" autocomplete="off">'
    return (
        f'<h4>The posterior and its limit</h4><div class="bvm-row">small σ {slider} large σ</div>'
        f"<div data-frame>{frames[-1]}</div>\n{''.join(f'<template>{frame}</template>' for frame in frames)}\n"
    )
