"""Formulas and results as HTML, for a notebook and the report."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from app.judging.formulas.display import displayed


def typeset(formula: str) -> Markup:
    shown = displayed(formula)
    if shown.mathml is None:
        return Markup("<code>{}</code>").format(formula[:2000])
    note = Markup(" <small>(rounded to {} digits)</small>").format(shown.rounded_to)
    return Markup(shown.mathml) + (note if shown.rounded_to else "")


def facts_html(facts: Mapping[str, Any]) -> Markup:
    row = Markup('<tr><th style="text-align:left">{}</th><td style="text-align:left">{}</td></tr>')
    shown = {name: f"{value:.6g}" if isinstance(value, float) else value for name, value in facts.items()}
    rows = [row.format(name, value) for name, value in shown.items() if value not in (None, "")]
    return Markup("<table>{}</table>").format(Markup().join(rows))
