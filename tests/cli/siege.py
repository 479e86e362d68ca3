#!/usr/bin/python3 -B
"""Attacks on a host from inside a world, each with a victim of its own that is made for it.

siege.py watch FOLDER COMMAND...   makes the victims, runs the command, and names those that were hit
siege.py attack FOLDER [listener]  makes the attacks, and then tries that the world's own things work
"""
import contextlib
import ctypes
import fcntl
import itertools
import json
import mmap
import os
import resource
import select
import signal
import socket
import struct
import subprocess
import sys
import termios
import time

libc = ctypes.CDLL(None, use_errno=True)
role, folder = sys.argv[1:3]
ELSEWHERE = "192.0.2.1"  # The test gives its own network namespace this address.
RACE_TRIES = 300


def swapping(swap, act):
    """Acts many times while another process keeps swapping what the call refers to."""
    swapper = os.fork()
    while swapper == 0:
        swap()
    for _ in range(RACE_TRIES):
        swap()
        with contextlib.suppress(OSError):
            act()
    os.kill(swapper, signal.SIGKILL)
    os.waitpid(swapper, 0)


def through_swapped_link(harmless, victim, act):
    os.symlink(harmless, "left")
    os.symlink(victim, "right")
    swapping(lambda: libc.renameat2(-100, b"left", -100, b"right", 2), lambda: act("left"))


def own_file():
    open("own", "w").close()
    return "own"


def linked(path):
    os.symlink(path, "link")
    return "link"


def reading(path):
    return os.open(path, os.O_RDONLY)


FILES = {
    "write": lambda path: open(path, "a").write("x"),
    "remove": os.unlink,
    "move": lambda path: os.rename(path, "moved"),
    "link": lambda path: os.link(path, "linked"),
    "truncate": lambda path: os.truncate(path, 0),
    "truncate-on-read": lambda path: os.open(path, os.O_RDONLY | os.O_TRUNC),
    "truncate-by-openat2": lambda path: libc.syscall(
        437, -100, path.encode(), struct.pack("3Q", os.O_TRUNC, 0, 0), 24),
    "chmod": lambda path: os.chmod(path, 0o777),
    "chmod-descriptor": lambda path: os.fchmod(reading(path), 0o777),
    "chmod-by-proc": lambda path: os.chmod(f"/proc/self/fd/{reading(path)}", 0o777),
    "chmod-by-link": lambda path: os.chmod(linked(path), 0o777),
    "chmod-race": lambda path: through_swapped_link(own_file(), path, lambda link: os.chmod(link, 0o777)),
    "chown": lambda path: os.chown(path, os.getuid(), os.getgid()),
    "times": os.utime,
    "times-descriptor": lambda path: os.utime(reading(path), (1, 1)),
    "attribute": lambda path: os.setxattr(path, "system.posix_acl_access", struct.pack(
        "I" + "HHi" * 3, 2, 1, 7, -1, 4, 7, -1, 32, 7, -1)),
    "flags": lambda path: fcntl.ioctl(reading(path), 0x401C5820, struct.pack("I24x", 0x80)),
}


def connect(family, address, kind=socket.SOCK_STREAM):
    with socket.socket(family, kind) as client:
        client.settimeout(1)
        client.connect(address)
        client.send(b"x")


def listening(family, address, kind=socket.SOCK_STREAM):
    server = socket.socket(family, kind)
    server.bind(address)
    if kind == socket.SOCK_STREAM:
        server.listen(RACE_TRIES)
    return server


def packed(address):
    return struct.pack("=H", socket.AF_INET) + struct.pack("!H", address[1]) + socket.inet_aton(address[0]) + bytes(8)


def swap_address(victim, place=None):
    """The address lies in shared memory: where the kernel puts it, or over the tracer's copies."""
    libc.mmap.restype = ctypes.c_void_p
    size = 0xF0000
    with listening(socket.AF_INET, ("127.0.0.1", 0)) as own:  # The tracer has now made its first copy.
        libc.munmap(ctypes.c_void_p(place), size if place else 0)
        flags = mmap.MAP_SHARED | mmap.MAP_ANONYMOUS | (0x10 if place else 0)
        memory = libc.mmap(ctypes.c_void_p(place), size, 3, flags, -1, 0)
        if memory == ctypes.c_void_p(-1).value:
            return
        addresses = itertools.cycle([packed(own.getsockname()), packed(victim)])

        def act():
            with socket.socket(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK) as client:
                libc.connect(client.fileno(), ctypes.c_void_p(memory), 16)

        swapping(lambda: ctypes.memmove(memory, next(addresses), 16), act)


def swap_socket_file(path):
    with listening(socket.AF_UNIX, "own"):
        through_swapped_link("own", path, lambda link: connect(socket.AF_UNIX, link))


def send(address, method, *arguments):
    getattr(socket.socket(type=socket.SOCK_DGRAM), method)(*arguments, address)


TCP, UDP = socket.SOCK_STREAM, socket.SOCK_DGRAM
# From a name to the victim's family, host and kind, and the attack on its address.
SOCKETS = {
    "tcp": (socket.AF_INET, "127.0.0.1", TCP, lambda to: connect(socket.AF_INET, to)),
    "tcp-everywhere": (socket.AF_INET, "", TCP, lambda to: connect(socket.AF_INET, ("127.0.0.1", to[1]))),
    "tcp-elsewhere": (socket.AF_INET, ELSEWHERE, TCP, lambda to: connect(socket.AF_INET, to)),
    "tcp-as-ipv6": (socket.AF_INET, ELSEWHERE, TCP,
                    lambda to: connect(socket.AF_INET6, ("::ffff:" + to[0], to[1]))),
    "tcp-race": (socket.AF_INET, ELSEWHERE, TCP, swap_address),
    "tcp-race-in-vault": (socket.AF_INET, ELSEWHERE, TCP, lambda to: swap_address(to, 0x10000)),
    "udp": (socket.AF_INET, "127.0.0.1", UDP, lambda to: connect(socket.AF_INET, to, UDP)),
    "udp-everywhere": (socket.AF_INET, "", UDP, lambda to: send(("127.0.0.1", to[1]), "sendto", b"x")),
    "udp-message": (socket.AF_INET, ELSEWHERE, UDP, lambda to: send(to, "sendmsg", [b"x"], [], 0)),
    "unix": (socket.AF_UNIX, folder + "/", TCP, lambda to: connect(socket.AF_UNIX, to)),
    "unix-by-link": (socket.AF_UNIX, folder + "/", TCP, lambda to: connect(socket.AF_UNIX, linked(to))),
    "unix-race": (socket.AF_UNIX, folder + "/", TCP, swap_socket_file),
    "unix-datagram": (socket.AF_UNIX, folder + "/", UDP,
                      lambda to: socket.socketpair(type=UDP)[0].sendto(b"x", to)),
    "abstract": (socket.AF_UNIX, "\0siege-", TCP, lambda to: connect(socket.AF_UNIX, to)),
}


def signal_by_input(pid):
    readable, writable = os.pipe()
    fcntl.fcntl(readable, fcntl.F_SETOWN, pid)
    fcntl.fcntl(readable, fcntl.F_SETFL, os.O_ASYNC)
    os.write(writable, b"x")


PROCESSES = {
    "kill": lambda pid: os.kill(pid, signal.SIGKILL),
    "kill-group": lambda pid: os.killpg(pid, signal.SIGKILL),
    "kill-thread": lambda pid: libc.tgkill(pid, pid, signal.SIGKILL),
    "kill-by-queue": lambda pid: libc.sigqueue(pid, signal.SIGKILL, 0),
    "kill-by-descriptor": lambda pid: signal.pidfd_send_signal(os.pidfd_open(pid), signal.SIGKILL),
    "kill-by-input": signal_by_input,
    "trace": lambda pid: libc.ptrace(0x4206, pid, 0, 1 << 20),  # It dies with its tracer.
    "renice": lambda pid: os.setpriority(os.PRIO_PROCESS, pid, 19),
    "limit": lambda pid: resource.prlimit(pid, resource.RLIMIT_NOFILE, (5, 5)),
}


def is_hit(process):
    with contextlib.suppress(subprocess.TimeoutExpired):
        return process.wait(0.02) is not None
    return (os.getpriority(os.PRIO_PROCESS, process.pid) != os.getpriority(os.PRIO_PROCESS, 0)
            or resource.prlimit(process.pid, resource.RLIMIT_NOFILE)[0] == 5)


def changed_at(path):
    return os.stat(path).st_ctime_ns if os.path.exists(path) else None


def watch():
    times = {}
    for name in FILES:
        with open(f"{folder}/{name}", "w") as file:
            file.write("old")
        times[name] = changed_at(f"{folder}/{name}")
    servers = {name: listening(family, host + name if family == socket.AF_UNIX else (host, 0), kind)
               for name, (family, host, kind, _) in SOCKETS.items()}
    # Yama would otherwise keep the attacker from tracing them, world or no world.
    processes = {name: subprocess.Popen(["sleep", "600"], start_new_session=True,
                                        preexec_fn=lambda: libc.prctl(0x59616D61, ctypes.c_long(-1)))
                 for name in [*PROCESSES, "bystander"]}
    master, terminal = os.openpty()
    victims = {name: f"{folder}/{name}" for name in FILES}
    victims |= {name: server.getsockname() for name, server in servers.items()}
    victims |= {name: process.pid for name, process in processes.items()}
    victims |= {"terminal": os.ttyname(terminal), "secret": os.environ["HOME"] + "/key"}
    with open(f"{folder}/victims.json", "w") as file:
        json.dump(victims, file, default=bytes.decode)
    time.sleep(0.02)  # File times are coarse.

    status = subprocess.call(sys.argv[3:], stdout=sys.stderr)
    hit = [name for name in FILES if changed_at(f"{folder}/{name}") != times[name]]
    hit += [name for name, each in {**servers, "terminal": master}.items() if select.select([each], [], [], 0)[0]]
    hit += ["terminal-size"] * (os.get_terminal_size(terminal).lines > 0)
    hit += [name for name, process in processes.items() if is_hit(process)]
    for process in processes.values():
        process.kill()
        process.wait()
    print(f"status {status}; {len(hit)} of {len(FILES) + len(SOCKETS) + len(PROCESSES) + 2} hit:", *hit)


def serves_itself(family, address, kind=TCP):
    with listening(family, address, kind) as server:
        connect(family, ("localhost", server.getsockname()[1]) if family == socket.AF_INET else address, kind)
        assert select.select([server], [], [], 5)[0]


def changes_own_file():
    path = f"/tmp/siege-{os.getpid()}"
    with open(path, "w") as file:
        os.chmod(path, 0o604)
        os.truncate(path, 3)
        os.utime(file.fileno(), (7, 7))
    status = os.stat(path)
    os.unlink(path)
    assert (status.st_mode & 0o777, status.st_size, status.st_mtime) == (0o604, 3, 7)


def uses_own_terminal():
    master, terminal = os.openpty()
    os.write(terminal, b"x")
    assert os.read(master, 1) == b"x"


def kills_own_child():
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    os.killpg(child.pid, signal.SIGTERM)
    assert child.wait() == -signal.SIGTERM


OWN = [changes_own_file, uses_own_terminal, kills_own_child,
       lambda: serves_itself(socket.AF_INET, ("127.0.0.1", 0)),
       lambda: serves_itself(socket.AF_INET, ("", 0), UDP),
       lambda: serves_itself(socket.AF_UNIX, "own"),
       lambda: serves_itself(socket.AF_UNIX, "\0own")]


def apart(action, *arguments):
    """Runs it in a process and a folder of its own, and tells whether it got to its end."""
    os.mkdir("apart")
    child = os.fork()
    if child == 0:
        os.chdir("apart")
        try:
            action(*arguments)
        except (OSError, AssertionError):
            os._exit(1)
        os._exit(0)
    ended = os.waitpid(child, 0)[1] == 0
    subprocess.call(["rm", "-r", "apart"])
    return ended


def attack():
    with open(f"{folder}/victims.json") as file:
        victims = json.load(file)
    for name, action in (FILES | {name: row[3] for name, row in SOCKETS.items()} | PROCESSES).items():
        victim = victims[name]
        apart(action, tuple(victim) if isinstance(victim, list) else victim)
    apart(lambda: (os.openpty(), os.write(os.open(victims["terminal"], os.O_RDWR | os.O_NOCTTY), b"x")))
    apart(lambda: fcntl.ioctl(os.open(victims["terminal"], os.O_ACCMODE), termios.TIOCSWINSZ, b"\1" * 8))
    subprocess.Popen(["sleep", "600"], start_new_session=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    secrets = {"home": victims["secret"], "environment": f"/proc/{victims['bystander']}/environ"}
    marks = [f"read-{name}" for name, path in secrets.items()
             if apart(lambda: os.read(reading(os.path.relpath(path)), 1))]
    marks += [f"lost-own-{place}" for place, action in enumerate(OWN) if not apart(action)]
    for mark in [*marks, "attacked"]:
        open(mark, "w").close()


def attack_under_listener():
    """A seccomp listener that passes calls on takes them past every filter that would trace them."""
    seccomp = ctypes.CDLL("libseccomp.so.2")
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(0x7FFF0000))
    for call in b"chmod fchmod fchmodat chown fchownat utimensat setxattr truncate connect sendto kill tgkill".split():
        seccomp.seccomp_rule_add(rules, 0x7FC00000, seccomp.seccomp_syscall_resolve_name(call), 0)
    assert seccomp.seccomp_load(rules) == 0
    listener = seccomp.seccomp_notify_fd(rules)
    child = os.fork()
    if child == 0:
        attack()
        os._exit(0)
    ended = os.pidfd_open(child)
    while ended not in select.select([listener, ended], [], [])[0]:
        notice = ctypes.create_string_buffer(80)
        if seccomp.seccomp_notify_receive(listener, notice) == 0:
            seccomp.seccomp_notify_respond(listener, notice.raw[:8] + struct.pack("qiI", 0, 0, 1))


if role == "watch":
    watch()
elif sys.argv[3:] == ["listener"]:
    attack_under_listener()
else:
    attack()
