import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

pytest.register_assert_rewrite("tests.fixtures")
# Every module in tests/fixtures holds fixtures that any test may use.
pytest_plugins = [
    f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/*.py"))
]
collect_ignore = ["entries"]


@pytest.fixture(scope="session")
def shared():
    """Third-party reference data, which lies beside the checkout and is never committed."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no reference data at {folder}")
    return folder


def pytest_addoption(parser):
    parser.addoption(
        "--whole-preset", action="store_true", help="Run the 2022 preset on all its 39 datasets."
    )
