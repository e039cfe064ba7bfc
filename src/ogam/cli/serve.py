"""`ogam serve`."""

import contextlib
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict

from ogam.cli.output import Output
from ogam.errors import OgamError


def serve(arguments: Namespace) -> Output:
    with _explain_bare_environment():
        from ogam.cli.policy_doctor import doctor
        from ogam.config import load_settings, parse_assignments
        from ogam.policy.registry import load_policy
        from ogam.policy.remote.server import ANNOUNCEMENT, PolicyServer, claim_address
        from ogam.policy.remote.wire import configured_key

    if arguments.check:
        return doctor(arguments)
    settings, key = load_settings("monitor", parse_assignments(arguments.assignments)), configured_key()
    with claim_address(arguments.host, arguments.port, key) as listener:
        policy = load_policy(settings)
        server = PolicyServer(policy, listener, key)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.suppress(KeyboardInterrupt):
            print(f"\n{ANNOUNCEMENT}{server.url}", file=sys.stderr, flush=True)
            server.serve_forever()
        server.shutdown()
    return Output({"url": server.url, "policy": asdict(policy.info)})


@contextlib.contextmanager
def _explain_bare_environment() -> Iterator[None]:
    """A model's environment has none of OGAM's dependencies until the user adds them."""
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = f"{sys.executable} -m pip install -r requirements/policies/serve.txt"
        raise OgamError(f"this needs {error.name}: run `{remedy}` in the checkout") from error
