"""The field's benchmark problems, by the name of their suite."""

from app.datasets.suites.catalogue import SUITES, Suite
from app.datasets.suites.choice import SuiteChoice, suite_datasets

__all__ = ["SUITES", "Suite", "SuiteChoice", "suite_datasets"]
