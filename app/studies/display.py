"""Formulas and results as HTML, for a notebook and the report."""

import re
from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from app.faults import Refusal
from app.judging.formulas.parser import parse
from app.judging.formulas.tree import Tree
from app.judging.formulas.typesetting import mathml_of
from app.judging.formulas.written import written_tree

_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*+(?!\s*[(.\[])")
_CONSTANTS = {"pi", "True", "False", "and", "or", "not", "if", "else"}


def tree_of(formula: str) -> Tree | None:
    """For showing it, where its features are not at hand. None where it cannot be read."""
    try:
        return written_tree(parse(formula, sorted(set(_NAME.findall(formula)) - _CONSTANTS)))
    except Refusal:
        return None


def typeset(formula: str) -> Markup:
    tree = tree_of(formula)
    mathml = tree and mathml_of(tree)
    return Markup(mathml) if mathml else Markup("<code>{}</code>").format(formula[:2000])


def facts_html(facts: Mapping[str, Any]) -> Markup:
    row = Markup('<tr><th style="text-align:left">{}</th><td style="text-align:left">{}</td></tr>')
    shown = {name: f"{value:.6g}" if isinstance(value, float) else value for name, value in facts.items()}
    rows = [row.format(name, value) for name, value in shown.items() if value not in (None, "")]
    return Markup("<table>{}</table>").format(Markup().join(rows))
