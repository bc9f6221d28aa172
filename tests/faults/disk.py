"""A small disk of our own, which can be filled without harm to anything else."""

import contextlib
import errno
import os
import shutil
import subprocess

_SIZE = "600m"  # Well over the free space that intake insists on.


class Disk:
    """A tmpfs on a new folder. Where mounting is not allowed it is the plain folder."""

    def __init__(self, folder):
        self.folder = folder
        self.why_not_mounted = None

    def __enter__(self):
        self.folder.mkdir()
        command = ["mount", "-t", "tmpfs", "-o", f"size={_SIZE}", "tmpfs", self.folder]
        try:
            subprocess.run(command, check=True, capture_output=True, text=True)
        except subprocess.CalledProcessError as error:
            self.why_not_mounted = " ".join(error.stderr.split()) or str(error)
        except OSError as error:
            self.why_not_mounted = str(error)
        return self

    def __exit__(self, *_):
        if self.folder.is_mount():
            subprocess.run(["umount", self.folder], check=True)

    @contextlib.contextmanager
    def full(self):
        assert self.folder.is_mount(), "only a disk of our own may be filled"
        ballast = self.folder / "ballast"
        try:
            with ballast.open("wb") as file:
                while free := shutil.disk_usage(self.folder).free:
                    _grow(file.fileno(), free)
            yield
        finally:
            ballast.unlink()


def _grow(descriptor, size):
    try:
        os.posix_fallocate(descriptor, os.fstat(descriptor).st_size, size)
    except OSError as error:
        if error.errno != errno.ENOSPC:  # Which means that a server took some of it first.
            raise
