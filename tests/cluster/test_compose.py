"""What compose.yaml promises. test_cluster.py runs its commands and settings."""

import json

import pytest

from tests.cluster.deployment import SECRETS, compose_config

pytestmark = pytest.mark.slow


@pytest.fixture
def services(cache_dir, tmp_path):
    resolved = compose_config(cache_dir, tmp_path, dict.fromkeys(SECRETS, "secret"))
    assert (resolved.returncode, resolved.stderr) == (0, "")
    return json.loads(resolved.stdout)["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(cache_dir, tmp_path, missing):
    resolved = compose_config(cache_dir, tmp_path, {name: "secret" for name in SECRETS if name != missing})
    assert resolved.returncode != 0 and missing in resolved.stderr


def test_only_the_web_port_is_published(services):
    published = {name: service["ports"] for name, service in services.items() if "ports" in service}
    assert [(name, port["host_ip"], port["target"]) for name, (port,) in published.items()] == [
        ("web", "127.0.0.1", 8000)
    ]


def test_every_service_is_checked_and_restarted_and_none_is_privileged(services):
    assert services.keys() == {"web", "worker", "postgres", "redis", "s3"}
    for service in services.values():
        assert service["healthcheck"]["test"] and service["restart"] == "unless-stopped"
        assert not service.get("privileged")
    assert [services[name]["volumes"][0]["source"] for name in ("postgres", "s3")] == ["postgres", "s3"]


def test_replicas_of_the_worker_share_only_their_claims(services):
    worker = services["worker"]
    volumes = {volume["target"]: volume.get("source") for volume in worker["volumes"]}
    settings = worker["environment"]
    assert volumes == {settings["SRARENA_DATA_DIR"]: None, settings["SRARENA_CORE_CLAIMS_DIR"]: "cores"}
    assert not {"container_name", "hostname"} & worker.keys()
