import re
import shutil
import subprocess

import pytest

from tests.cluster.deployment import ROOT, SECRETS


@pytest.fixture
def make_env(tmp_path):
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    return lambda *words: subprocess.run(
        [tmp_path / "deploy/make-env", *words], capture_output=True, text=True
    )


def test_it_writes_four_secrets_for_its_user_alone_and_only_once(make_env, tmp_path):
    assert make_env().returncode == 0
    written = (tmp_path / ".env").read_text()
    secrets = dict(re.findall(r"^(\w+)=([0-9a-f]{64})$", written, re.MULTILINE))
    assert (tuple(secrets), len(set(secrets.values()))) == (SECRETS, 4)
    assert (tmp_path / ".env").stat().st_mode & 0o777 == 0o600
    again = make_env("arena.example.org")
    assert (again.returncode, "exists" in again.stderr, (tmp_path / ".env").read_text()) == (1, True, written)


@pytest.mark.parametrize("words", [["https://arena.example.org"], ["--help"], ["a b"], ["a.org", "b.org"]])
def test_it_takes_a_bare_domain_only(make_env, tmp_path, words):
    ended = make_env(*words)
    assert (ended.returncode, "domain" in ended.stderr, (tmp_path / ".env").exists()) == (1, True, False)
