"""Installs a group of test tools into a cache, without root, and prints its bin folder.

A group is `<group>.conda.txt` (conda-forge packages), `<group>.pip.txt` (a Python environment)
or `<group>.debian.txt` (the files of a Debian system for amd64), beside this file. The cache is
`$E2E_CACHE`, or else `kube-controllers` in the user's cache folder. A group's folder is named
after its list, so an edit installs it afresh.
"""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def cache() -> Path:
    if chosen := os.environ.get("E2E_CACHE"):
        return Path(chosen).resolve()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kube-controllers"


def run(*command: str | Path) -> None:
    """Runs a step with its progress on standard error, as standard output is our answer."""
    subprocess.run([str(word) for word in command], stdout=sys.stderr, check=True)


def install_pip(prefix: Path, packages: list[str]) -> None:
    run(sys.executable, "-m", "venv", prefix)
    options = ["--quiet", "--disable-pip-version-check", "--no-input", "--no-compile"]
    run(prefix / "bin/python", "-m", "pip", "install", *options, *packages)


def install_conda(prefix: Path, packages: list[str]) -> None:
    if micromamba := shutil.which("micromamba"):
        channel = ["--override-channels", "--channel", "conda-forge"]
        root = ["--root-prefix", str(cache() / "conda")]
        run(micromamba, "create", "-qy", *root, "--prefix", prefix, *channel, *packages)
    else:
        python = install("rattler") / "python"
        run(python, HERE / "conda_install.py", prefix, cache() / "rattler", *packages)


def install_debian(prefix: Path, packages: list[str]) -> None:
    """Only unpacks: no package's script runs, so nothing starts on this machine."""
    options = ["--mode=chrootless", "--variant=extract", "--architectures=amd64"]
    run("mmdebstrap", *options, f"--include={','.join(packages)}", "bookworm", prefix)


INSTALLERS = {"conda": install_conda, "pip": install_pip, "debian": install_debian}


def install(group: str) -> Path:
    """Returns the group's bin folder, after installing the group if the cache lacks it."""
    for kind, installer in INSTALLERS.items():
        listing = HERE / f"{group}.{kind}.txt"
        if not listing.exists():
            continue
        lines = (line.partition("#")[0].strip() for line in listing.read_text().splitlines())
        packages = [line for line in lines if line]
        digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:10]
        prefix = cache() / f"{group}-{digest}"
        done = prefix / ".installed"
        cache().mkdir(parents=True, exist_ok=True)
        with (cache() / f"{group}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                print(f"Installing {', '.join(packages)}, once", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                installer(prefix, packages)
                done.touch()
        return prefix / "bin"
    raise SystemExit(f"error: there is no list for {group} in {HERE}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit("usage: install.py GROUP")
    try:
        print(install(sys.argv[1]))
    except subprocess.CalledProcessError as failure:
        raise SystemExit(f"error: cannot install {sys.argv[1]}: {failure}") from None
