"""Runs a command as a container's runtime would: under a seccomp profile, and not as root.

python seccomp.py PROFILE.json COMMAND...
"""

import ctypes
import json
import os
import pwd
import sys
from pathlib import Path

ALLOW, ERRNO, EQUAL = 0x7FFF0000, 0x00050000, 4


class Comparison(ctypes.Structure):
    _fields_ = (
        ("index", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("second_value", ctypes.c_uint64),
    )


def load(profile):
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    assert profile["defaultAction"] == "SCMP_ACT_ERRNO"
    rules = ctypes.c_void_p(library.seccomp_init(ERRNO | profile["defaultErrnoRet"]))
    for rule in profile["syscalls"]:
        given = rule.get("args", [])
        assert rule["action"] == "SCMP_ACT_ALLOW"
        assert all(each["op"] == "SCMP_CMP_EQ" for each in given)
        tests = (Comparison * len(given))(
            *[(each["index"], EQUAL, each["value"]) for each in given]
        )
        for name in rule["names"]:
            # Runtimes too pass over the calls that their library does not know yet.
            if (number := library.seccomp_syscall_resolve_name(name.encode())) >= 0:
                assert library.seccomp_rule_add_array(rules, ALLOW, number, len(given), tests) == 0
    assert library.seccomp_load(rules) == 0


if __name__ == "__main__":
    load(json.loads(Path(sys.argv[1]).read_text()))
    # The command may lie in a folder that only root can enter.
    program = os.open(sys.argv[2], os.O_RDONLY)
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.setgroups([])
        os.setgid(nobody.pw_gid)
        os.setuid(nobody.pw_uid)
    os.execve(program, sys.argv[2:], os.environ)
