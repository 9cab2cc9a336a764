import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest

from app.aliases import ALIASES, AliasFinder
from tests.fixtures.portal import write_files

FILES = {
    "shop/__init__.py": "",
    "shop/kept.py": "stays = 1",
    "shop/broken.py": "import a_library_that_is_missing",
    "shop/new/__init__.py": "",
    "shop/new/prices.py": "class Price: ...\ndef total(): ...",
    "shop/new/taxes.py": "rate = 0.2",
}
TABLE = {
    "shop.prices": "shop.new.prices",
    "shop.old": "shop.new",
    "shop.kept.add_up": "shop.new.prices.total",
    "shop.kept.Cost": "shop.new.prices.Price",
    "shop.split": "shop.new.prices",
    "shop.split.rate": "shop.new.taxes.rate",
    "shop.gone.deep.rate": "shop.new.taxes.rate",
    "shop.was_broken": "shop.broken",
}


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(write_files(tmp_path, FILES))
    monkeypatch.setattr(sys, "meta_path", [AliasFinder(TABLE), *sys.meta_path])
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "shop"]:
        del sys.modules[name]


def test_a_moved_module_or_package_is_the_same_object(shop):
    from shop import prices

    assert prices is import_module("shop.prices") is import_module("shop.new.prices")
    assert import_module("shop.old.taxes") is import_module("shop.new.taxes")
    assert prices.__spec__.name == "shop.new.prices"


def test_a_moved_name_is_imported_only_when_it_is_asked_for(shop):
    from shop.kept import stays

    assert (stays, "shop.new" in sys.modules) == (1, False)
    from shop.kept import add_up

    assert add_up is import_module("shop.new.prices").total
    assert import_module("shop.kept").Cost is import_module("shop.new.prices").Price


def test_a_module_that_was_split_or_has_gone_keeps_its_names(shop):
    from shop import split
    from shop.gone.deep import rate
    from shop.split import total

    assert rate == split.rate == 0.2
    assert total is import_module("shop.new.prices").total


@pytest.mark.parametrize("module", ["shop", "shop.kept", "shop.split", "shop.old", "shop.gone"])
def test_what_never_existed_is_still_missing(shop, module):
    assert not hasattr(import_module(module), "nothing")
    with pytest.raises(ModuleNotFoundError):
        import_module(f"{module}.nothing")


def test_a_failing_import_behind_an_alias_is_not_hidden(shop):
    with pytest.raises(ModuleNotFoundError, match="a_library_that_is_missing"):
        import_module("shop.was_broken")


def test_each_alias_leads_to_its_new_path():
    assert any(isinstance(finder, AliasFinder) for finder in sys.meta_path)
    for old, new in ALIASES.items():
        assert new not in ALIASES, f"{old} should lead straight to {ALIASES[new]}"
        split = any(other.startswith(f"{old}.") for other in ALIASES)
        assert (pkgutil.resolve_name(old) is pkgutil.resolve_name(new)) != split, old


def test_the_table_imports_nothing_at_start_up():
    code = (
        "import sys, app; print(*sorted(name for name in sys.modules if name.startswith(('app', 'numpy'))))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["app", "app.aliases"]
