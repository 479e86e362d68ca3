"""Makes many calls on files in the current folder, and prints what came of each."""
import ctypes
import errno
import fcntl
import os
import socket
import stat
import threading

libc = ctypes.CDLL(None, use_errno=True)
PATHS = ["file", "file/", "file/x", "folder", "folder/", "folder/.", "folder/..", "full", "new", "new/", "new/x", "link", "link/",
         "to-folder", "to-folder/", "to-folder/new", "dangling", "loop", "", "x" * 300, "odd (deleted)", "/proc/self/cwd/file",
         "/proc/thread-self/cwd/new"]


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")


def opening(flags):
    def call(path):
        fd = os.open(path, flags, 0o666)
        try:
            return fcntl.fcntl(fd, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND | os.O_NONBLOCK), os.get_inheritable(fd)
        finally:
            os.close(fd)
    return call


def bind(path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path or "x/x")
        return server.getsockname()


CALLS = {
    "read": opening(os.O_RDONLY),
    "write": opening(os.O_WRONLY | os.O_APPEND),
    "create": opening(os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK),
    "exclusive": opening(os.O_WRONLY | os.O_CREAT | os.O_EXCL),
    "nofollow": opening(os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW),
    "unnamed": opening(os.O_WRONLY | os.O_TMPFILE),
    "mkdir": os.mkdir,
    "mkfifo": os.mkfifo,
    "symlink": lambda path: os.symlink("text", path),
    "unlink": os.unlink,
    "rmdir": os.rmdir,
    "link from": lambda path: os.link(path, "other", follow_symlinks=False),
    "link to": lambda path: os.link("file", path),
    "rename from": lambda path: os.rename(path, "other"),
    "rename to": lambda path: os.rename("file", path),
    "rename folder to": lambda path: os.rename("folder", path),
    "exchange": lambda path: checked(libc.renameat2(-100, b"full", -100, path.encode(), 2)),
    "truncate": lambda path: os.truncate(path, 2),
    "chmod": lambda path: os.chmod(path, 0o750),
    "lchown": lambda path: os.lchown(path, -1, os.getgid()),
    "utime": lambda path: os.utime(path, (5, 7)),
    "lutime": lambda path: os.utime(path, (5, 7), follow_symlinks=False),
    "setxattr": lambda path: (os.setxattr(path, "user.a", b"b"), os.getxattr(path, "user.a"), os.removexattr(path, "user.a")),
    "access": lambda path: os.access(path, os.W_OK),
    "bind": bind,
}


def lay_out(name):
    os.makedirs(f"{name}/folder")
    os.chdir(name)
    os.makedirs("full/inner")
    for file in "file", "odd (deleted)":
        with open(file, "w") as stream:
            stream.write("text")
    for link, text in ("link", "file"), ("to-folder", "folder"), ("dangling", "gone"), ("loop", "loop"):
        os.symlink(text, link)


def state():
    paths = [".", *os.listdir(), *(f"folder/{name}" for name in (os.listdir("folder") if os.path.isdir("folder") else []))]
    found = ((path, os.lstat(path)) for path in sorted(paths))
    return [(path, oct(s.st_mode), stat.S_ISREG(s.st_mode) and (s.st_size, s.st_nlink), s.st_mtime == 7) for path, s in found]


def main():
    top = os.getcwd()
    os.umask(0o027)
    for name, call in CALLS.items():
        for number, path in enumerate(PATHS):
            if name == "bind" and path.startswith("/"):
                continue
            lay_out(f"{top}/{name}-{number}")
            try:
                result = call(path)
            except OSError as error:
                result = errno.errorcode.get(error.errno)
            print(name, repr(path[:30]), result, state())


# Not in the main thread, whose number is also the process's.
threading.Thread(target=main).start()
