"""Running `ogam` as a user does."""

import json
import subprocess
import sys

OGAM = ("-m", "ogam.cli")


def ogam(*arguments):
    command = [sys.executable, *OGAM, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def ogam_json(*arguments):
    done = ogam(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
