"""The system calls that a sandbox does not get, as a program for the kernel's seccomp filter."""

import errno
import platform
import socket
import struct

from app.faults import PortalFault

_MACHINES = ("x86_64", "aarch64")
_AUDIT_ARCH = (0xC000003E, 0xC00000B7)
_SOCKET = (41, 198)
# Name: (its number on each machine, the error that it gives).
_DENIED = {
    # Reports success and does nothing: OpenMP and MPI give up where it fails.
    "sched_setaffinity": ((203, 122), 0),
    # Would take disk space faster than it can be watched. The C library falls back to writing.
    "fallocate": ((285, 47), errno.EOPNOTSUPP),
    "ptrace": ((101, 117), errno.EPERM),
    "process_vm_writev": ((311, 271), errno.EPERM),
    "pidfd_getfd": ((438, 438), errno.EPERM),
    "add_key": ((248, 217), errno.ENOSYS),
    "request_key": ((249, 218), errno.ENOSYS),
    "keyctl": ((250, 219), errno.ENOSYS),
    "perf_event_open": ((298, 241), errno.ENOSYS),
    "bpf": ((321, 280), errno.ENOSYS),
    "userfaultfd": ((323, 282), errno.ENOSYS),
    "io_uring_setup": ((425, 425), errno.ENOSYS),
}
# A network namespace holds these in. It does not hold all others, such as a virtual machine's vsock.
_FAMILIES = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, socket.AF_NETLINK)

_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _ERROR = 0x7FFF0000, 0x00050000
_NUMBER, _ARCH, _FIRST_ARGUMENT = 0, 4, 16
_X32_CALLS = 0x40000000


def seccomp_filter() -> bytes:
    if platform.machine() not in _MACHINES:
        raise PortalFault(f"The sandbox runs on {' and '.join(_MACHINES)}, not on {platform.machine()}.")
    machine = _MACHINES.index(platform.machine())
    # Each step is (operation, steps to skip if true, steps to skip if false, value).
    steps = [
        (_LOAD, 0, 0, _ARCH),
        (_IF_EQUAL, 1, 0, _AUDIT_ARCH[machine]),
        (_RETURN, 0, 0, _ERROR | errno.ENOSYS),
        (_LOAD, 0, 0, _NUMBER),
        (_IF_AT_LEAST, 0, 1, _X32_CALLS),
        (_RETURN, 0, 0, _ERROR | errno.ENOSYS),
    ]
    for numbers, error in _DENIED.values():
        steps += [(_IF_EQUAL, 0, 1, numbers[machine]), (_RETURN, 0, 0, _ERROR | error)]
    steps += [(_IF_EQUAL, 1, 0, _SOCKET[machine]), (_RETURN, 0, 0, _ALLOW), (_LOAD, 0, 0, _FIRST_ARGUMENT)]
    for family in _FAMILIES:
        steps += [(_IF_EQUAL, 0, 1, family), (_RETURN, 0, 0, _ALLOW)]
    steps.append((_RETURN, 0, 0, _ERROR | errno.EAFNOSUPPORT))
    return b"".join(struct.pack("HBBI", *step) for step in steps)
