"""Records a release with that release's own code: python -m tests.releases.record COMMIT [PART]..."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
RELEASES = sorted(path.parent for path in HERE.glob("*/names.json"))


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def write_json(path, content):
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def record_names(out):
    from tests.releases.names import public_names

    write_json(out / "names.json", public_names())


def record_interfaces(out):
    from app.portal import Portal
    from app.settings import Settings
    from app.web.application import create_app
    from tests.releases import interfaces

    with tempfile.TemporaryDirectory() as folder:
        app = create_app(Portal(Settings(data_dir=folder)))
        write_json(out / "openapi.json", app.openapi())
    write_json(out / "routes.json", interfaces.routes_of(app))
    write_json(out / "commands.json", interfaces.commands())
    write_json(out / "settings.json", interfaces.setting_names())


def record_samples(out):
    from tests.releases.samples import make_samples

    write_json(out / "boards.json", make_samples(out))


PARTS = {"names": record_names, "interfaces": record_interfaces, "samples": record_samples}


def record(commit, parts):
    archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True, check=True)
    (HERE / commit).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as code:
        subprocess.run(["tar", "-x", "-C", code], input=archive.stdout, check=True)
        # The release's tree comes first. Only what it lacks, such as this script, comes from the checkout.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("SRARENA_")}
        environment["PYTHONPATH"] = os.pathsep.join([code, str(CHECKOUT)])
        command = [sys.executable, __file__, "--inside", HERE / commit, *parts]
        subprocess.run(command, cwd=code, env=environment, check=True)


def record_inside(out, parts):
    import app

    assert Path(app.__file__).is_relative_to(Path.cwd()), "the checkout's code was imported"
    for part in parts or PARTS:
        PARTS[part](out)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--inside", out, *parts]:
            record_inside(Path(out), parts)
        case [commit, *parts] if set(parts) <= set(PARTS):
            record(commit, parts)
        case _:
            sys.exit(f"{__doc__}\nThe parts are {', '.join(PARTS)}.")
