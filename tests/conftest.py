import os
import signal
from pathlib import Path

import pytest

# A shell starts a background job with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of public graphs, which is not part of the project."""
    folder = Path(os.environ.get("SBMCERT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set SBMCERT_DATA to the folder of public graphs")
    return folder
