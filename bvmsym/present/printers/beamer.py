"""Documents as Beamer slides, with a section to a frame."""

from collections.abc import Mapping

from bvmsym.present.documents.document import Document, Paragraph
from bvmsym.present.printers.latex import Page, body, inline

PREAMBLE = r"""\documentclass[aspectratio=169,10pt,t]{beamer}
\usepackage[T1]{fontenc}
\usepackage{lmodern,array}
\usefonttheme[onlymath]{serif}
\setbeamertemplate{navigation symbols}{}
\setbeamertemplate{footline}[frame number]
\setbeamertemplate{frametitle continuation}[from second]
\allowdisplaybreaks
\setlength{\parskip}{0.3em}
\setlength{\emergencystretch}{3em}
\newcommand{\compact}{\small\abovedisplayskip=4pt\belowdisplayskip=4pt\abovedisplayshortskip=2pt\belowdisplayshortskip=2pt}
\begin{document}"""
SLIDE = Page(80, 86, "tabular")
SIZE = r"width=\linewidth,height=0.82\textheight,keepaspectratio"


def to_beamer(document: Document, figures: Mapping[str, str] | None = None) -> str:
    """`figures` gives a file for each title. A step that is too long for its frame carries on in the next."""
    frames = [(section.heading, body(section.blocks, SLIDE)) for section in document.sections]
    frames += [
        (title, f"\\centerline{{\\includegraphics[{SIZE}]{{{file}}}}}") for title, file in (figures or {}).items()
    ]
    written = (
        f"\\begin{{frame}}[allowframebreaks=0.98]{{{inline(Paragraph(title))}}}\\compact\n{text}\n\\end{{frame}}"
        for title, text in frames
    )
    return "\n\n".join([PREAMBLE, *written, "\\end{document}\n"])
