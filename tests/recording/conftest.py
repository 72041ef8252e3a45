import os
import subprocess

import pytest


@pytest.fixture
def run(command, home, tmp_path):
    def run(*arguments, status=0, **environment):
        done = subprocess.run(
            [command, *arguments],
            env=os.environ | environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run
