"""The task's credentials, under names that the Go SDK does not read."""

import os
from collections.abc import Callable


def init_runtime_native_auth() -> tuple[str, Callable[[], dict[str, str]]]:
    headers = {"Authorization": f"Bearer {os.environ['RUNTIME_TOKEN']}"}
    return os.environ["RUNTIME_HOST"], lambda: headers
