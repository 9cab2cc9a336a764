"""The commands of docs/deployment.md's "One machine", as they stand, on a fresh Debian that boots systemd."""

import json
import re
import secrets
import subprocess

import pytest

from tests.cluster.deployment import ROOT
from tests.deploy.behind_a_proxy import DOMAIN
from tests.deploy.containers import LIMITS, TRUST, debian, podman
from tests.fixtures.live import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.deploy]

# They would change the settings of the kernel, which is this machine's too.
_MASKED = ("systemd-sysctl.service", "systemd-binfmt.service", "systemd-modules-load.service")
_RETRY = "--silent --fail --retry 60 --retry-delay 1 --retry-all-errors"
_TRUST = " ".join(map("=".join, TRUST.items()))
# What the world outside provides. Pebble stands in for Let's Encrypt, and checks the challenge as that does.
_SURROUNDINGS = f"""
mkdir -p /etc/systemd/system.conf.d /etc/letsencrypt /pebble
printf '[Manager]\\nDefaultEnvironment={_TRUST}\\n' > /etc/systemd/system.conf.d/trust.conf
systemctl daemon-reload
apt-get update && apt-get install --yes pebble
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=pebble -addext subjectAltName=IP:127.0.0.1 \\
  -keyout /pebble/key.pem -out /usr/local/share/ca-certificates/pebble.crt
update-ca-certificates
echo '{{"pebble": {{"listenAddress": "127.0.0.1:14000", "managementListenAddress": "127.0.0.1:15000",
  "httpPort": 80, "privateKey": "/pebble/key.pem",
  "certificate": "/usr/local/share/ca-certificates/pebble.crt"}}}}' > /pebble/config.json
systemd-run --setenv=PEBBLE_VA_NOSLEEP=1 --setenv=PEBBLE_WFE_NONCEREJECT=0 pebble -config /pebble/config.json
until echo 'GET /roots/0 HTTP/1.0\n' | openssl s_client -quiet -crlf 127.0.0.1:15000 > /pebble/root
do sleep 1; done
openssl x509 -in /pebble/root -out /usr/local/share/ca-certificates/pebble-root.crt
update-ca-certificates
echo 'server = https://127.0.0.1:14000/dir' > /pebble/cli.ini
install -D /pebble/cli.ini /root/.config/letsencrypt/cli.ini
"""


def commands_of(page, heading):
    section = (ROOT / "docs" / page).read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return "".join(re.findall(r"^```sh\n(.*?)^```", section, re.DOTALL | re.MULTILINE))


@pytest.fixture
def as_root():
    """Runs a script in a clone on that Debian, which has a network of its own. Any failure ends it."""
    name = f"srarena-test-{secrets.token_hex(4)}"
    options = ["--detach", f"--name={name}", "--systemd=always", "--network=slirp4netns", *LIMITS]
    options += [f"--add-host={DOMAIN}:127.0.0.1", "--volume=/var/lib/srarena"]  # overlays need a real disk
    # A machine of its own has none of a container's bars to the sandbox.
    options += [
        f"--security-opt={each}" for each in ("seccomp=unconfined", "apparmor=unconfined", "unmask=ALL")
    ]

    def run(script, folder="/root/srarena"):
        variables = ("--env=DEBIAN_FRONTEND=noninteractive", "--env=HOME=/root")
        return podman("exec", f"--workdir={folder}", *variables, name, "bash", "-ec", script).stdout

    def has_booted():
        return (
            podman("exec", name, "systemctl", "is-active", "multi-user.target", check=False).returncode == 0
        )

    try:
        podman("run", *options, debian(), "/sbin/init", *(f"systemd.mask={unit}" for unit in _MASKED))
        wait_for(has_booted, 120, "the boot")
        run("mkdir /root/srarena", "/")
        tracked = "git ls-files -z --cached --others --exclude-standard | tar -c --null -T -"
        with subprocess.Popen(["sh", "-c", tracked], cwd=ROOT, stdout=subprocess.PIPE) as tar:
            podman("exec", "--interactive", name, "tar", "-x", "-C", "/root/srarena", stdin=tar.stdout)
        run(_SURROUNDINGS)
        yield run
    finally:
        print(podman("exec", name, "journalctl", "--lines=60", "--no-pager", check=False).stdout)
        podman("rm", "--force", "--volumes", "--time=0", name, check=False)


def test_the_guide_leads_to_a_ranked_entry_over_https(as_root):
    printed = as_root(commands_of("deployment.md", "One machine"))
    print(printed[-6000:])
    board = f"curl {_RETRY} https://{DOMAIN}/api/v1/competitions/trial/tracks/practice/leaderboard"
    [entry] = wait_for(lambda: json.loads(as_root(board))["entries"], 60, "the standings")
    assert entry["place"] == 1 and entry["score"] > 0
    link = re.search(rf"https://{DOMAIN}/reset/\S+", printed)[0]
    assert "Administrator" in as_root(f"curl {_RETRY} {link}")

    as_root("certbot renew --force-renewal --no-random-sleep-on-renew")
    # A copy has no remote to pull from.
    as_root(commands_of("operating.md", "Upgrades").replace("git pull\n", ""))
    assert json.loads(as_root(board))["entries"] == [entry]
    as_root("srarena-admin doctor")
