"""Strangers' text, made harmless in each kind of file."""

import re

# A spreadsheet may also split at a semicolon or a tab, where its locale or its user says so.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
    | {"²": r"\textsuperscript{2}", "−": "$-$"}
)


def one_line(text: str) -> str:
    """Without line breaks, control characters and invisible marks."""
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def spreadsheet_text(text: str) -> str:
    return _FORMULA_START.sub(r"\1'", text)


def latex_text(text: str) -> str:
    return one_line(text).translate(_LATEX)


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#!~])", r"\\\1", one_line(text))


def spreadsheet_formula(formula: str) -> str:
    """In brackets, one that begins with a sign is text to a spreadsheet, and still the same formula."""
    return spreadsheet_text(f"({formula})" if formula.lstrip().startswith(("-", "+")) else formula)
