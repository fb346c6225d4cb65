"""Starts the nowlake binary as a Databricks task, since no kind of task runs one itself."""

import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from pathlib import Path

from databricks.sdk.config import Config

ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def main() -> None:
    """Raises if the binary fails. It never calls sys.exit, which fails a task even with 0."""
    packed = Path(__file__).with_name(f"nowlake-{ARCHITECTURES[platform.machine()]}")
    with tempfile.TemporaryDirectory() as folder:
        # Deploying repacks the wheel without file modes, and the installed files may be read-only.
        binary = Path(shutil.copyfile(packed, Path(folder, "nowlake")))
        binary.chmod(0o700)
        run([str(binary), *sys.argv[1:]], {**os.environ, **credentials()})


def credentials() -> dict[str, str]:
    """Only the Python SDK can ask the runtime for the task's own token."""
    config = Config()
    return {
        "DATABRICKS_HOST": config.host,
        "DATABRICKS_TOKEN": config.authenticate()["Authorization"].split()[-1],
        "DATABRICKS_AUTH_TYPE": "pat",
    }


def run(command: list[str], environment: dict[str, str]) -> None:
    last_lines: deque[str] = deque(maxlen=40)
    with subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        # The binary must get each signal once: a second one ends it without saving.
        start_new_session=True,
    ) as child:
        on_main_thread = threading.current_thread() is threading.main_thread()
        handlers = {
            number: signal.signal(number, lambda got, _: child.send_signal(got))
            for number in (signal.SIGINT, signal.SIGTERM)
            if on_main_thread  # Python lets no other thread handle signals
        }
        try:
            for line in child.stdout or ():
                print(line, end="", flush=True)
                if line.startswith("nowlake: "):  # the binary's error starts here
                    last_lines.clear()
                last_lines.append(line)
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)
    if child.returncode != 0:
        cause = "".join(last_lines).strip()
        raise RuntimeError(f"{cause} (exit status {child.returncode})")
