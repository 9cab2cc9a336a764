"""Prepares a process and then becomes a command. It runs as a script, since a worker has threads.

Under a worker that is root it changes user. That user may be unable to pass the parents of the folders to be
mounted, so they are first bound at /tmp/0, /tmp/1... in a mount namespace of this process's own.
"""

import ctypes
import json
import os
import resource
import sys

CLONE_NEWNS = 0x20000
MS_BIND, MS_REC, MS_SLAVE = 0x1000, 0x4000, 0x80000
PR_SET_PDEATHSIG, SIGKILL = 1, 9


def staged_path(position: int) -> str:
    return f"/tmp/{position}"


def launcher_command(command: list[str], **plan: object) -> list[str]:
    """The command dies with the calling thread."""
    return [sys.executable, "-I", "-S", __file__, json.dumps({"parent": os.getpid(), **plan}), *command]


def _call(name: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        sys.exit(f"{name}: {os.strerror(ctypes.get_errno())}")


def _stage(folders: list[str]) -> None:
    _call("unshare", CLONE_NEWNS)
    _call("mount", None, b"/", None, MS_REC | MS_SLAVE, None)
    opened = [os.open(folder, os.O_PATH) for folder in folders]
    _call("mount", b"tmpfs", b"/tmp", b"tmpfs", 0, b"mode=755")
    for position, descriptor in enumerate(opened):
        os.mkdir(staged_path(position))
        source = f"/proc/self/fd/{descriptor}"
        _call("mount", source.encode(), staged_path(position).encode(), None, MS_BIND | MS_REC, None)


def main() -> None:
    plan = json.loads(sys.argv[1])
    os.umask(0o022)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if plan.get("cpus"):
        os.sched_setaffinity(0, plan["cpus"])
    # If the machine runs out of memory all the same, the kernel ends this rather than the worker.
    with open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    if user := plan.get("user"):
        _stage(plan["folders"])
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    _call("prctl", PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0)  # after the change of user, which clears it
    if os.getppid() != plan["parent"]:
        sys.exit("the worker is gone")
    os.execv(sys.argv[2], sys.argv[2:])


if __name__ == "__main__":
    main()
