"""`ogam doctor`."""

from argparse import Namespace
from dataclasses import asdict

import cv2

from ogam.cli.keys import Keys
from ogam.cli.live import connect
from ogam.cli.output import Output, of_findings
from ogam.config import load_settings, parse_assignments
from ogam.files import write_atomically
from ogam.nodes.checkup import Checkup
from ogam.nodes.client import Client
from ogam.nodes.stop_test import measure_stop
from ogam.report.overlay import draw_findings
from ogam.settings import Settings


def doctor(arguments: Namespace) -> Output:
    settings = load_settings("monitor", parse_assignments(arguments.assignments))
    if arguments.stop_test:
        return _stop_test(settings)
    with Client() as client:
        client.spin_until(client.reaches_safety_controller, 1.0)
        checkup = Checkup(client, settings)
        findings = list(checkup.run())
    if not arguments.picture:
        return of_findings(findings)
    if checkup.view is None:
        return of_findings(findings, "No picture: it needs the camera, its pose and joint states.")
    write_atomically(
        arguments.picture, cv2.imencode(".png", draw_findings(*checkup.view)[..., ::-1])[1].tobytes()
    )
    return of_findings(findings, f"Wrote {arguments.picture}")


def _stop_test(settings: Settings) -> Output:
    print("The gripper will open and the arm will move towards home. Any key halts.")
    with connect() as client, Keys() as keys:

        def halt_on_key() -> None:
            if keys.poll():
                client.halt()

        stop = measure_stop(client, settings, halt_on_key)
    text = (
        f"From {stop.speed:.3f} m/s the arm came to rest in {stop.time * 1000:.0f} ms and"
        f" {stop.distance * 1000:.1f} mm. It stays stopped until `ogam reset`."
    )
    return Output(
        asdict(stop), text if stop.confirmed else "THE STOP WAS NOT CONFIRMED. Use the robot's stop button."
    )
