"""Runs one node: `python -m ogam.nodes NAME SETTINGS_JSON`."""

import gc
import pkgutil
import signal
import sys

from ogam.errors import OgamError, explain_missing_module

_NODES = {
    "camera": "camera:CameraNode",
    "gripper_mask": "gripper_mask:GripperMaskNode",
    "libero_bridge": "libero_bridge:LiberoBridge",
    "monitor": "monitor:MonitorNode",
    "overlay": "overlay:OverlayNode",
    "player": "player:Player",
    "recorder": "recorder:Recorder",
    "safety_controller": "safety.robot:RobotSafetyNode",
    "segmenter": "segmenter:SegmenterNode",
    "supervisor": "supervisor:Supervisor",
    "vla": "vla:VlaNode",
}


def main(name: str, settings_json: str) -> int:
    _on_exit_signals(signal.SIG_DFL)  # an import that is interrupted can fail in any way
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    from ogam.nodes.graph import BAD_INPUT
    from ogam.settings import Settings

    settings = Settings.model_validate_json(settings_json)
    simulated = name == "safety_controller" and settings.graph == "libero"
    path = "safety.simulated:SimulatedSafetyNode" if simulated else _NODES[name]
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        with explain_missing_module():
            node_class = pkgutil.resolve_name(f"ogam.nodes.{path}")
            _on_exit_signals(signal.default_int_handler)
            node = node_class(name, settings)
        # From here a signal ends the loop between callbacks, so that `close` finds things whole.
        _on_exit_signals(lambda *_: node.finish())
        gc.freeze()  # or a full collection over the imports would stall the loop for 50 ms
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            while not node.finished:
                executor.spin_once()  # its heartbeat wakes it
                node.poll_waits()
        finally:
            node.close()
    except OgamError as error:
        print(f"ogam {name}: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        pass
    finally:
        _on_exit_signals(signal.SIG_IGN)
        rclpy.shutdown()
    return 0


def _on_exit_signals(handler: "signal._HANDLER") -> None:
    signal.signal(signal.SIGINT, handler)
    signal.signal(signal.SIGTERM, handler)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
