"""The safety controller in lockstep with LIBERO."""

from ogam.nodes import topics
from ogam.nodes.base import Sender, listen
from ogam.nodes.safety.node import SafetyNode
from ogam.safety import lockstep
from ogam.safety.limits import Limiter
from ogam.safety.lockstep import SimCommand, SimState
from ogam.safety.messages import Phase
from ogam.settings import Settings


class SimulatedSafetyNode(SafetyNode):
    """Answers each state once, and only when the monitor has judged the actions."""

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings)
        self._stamp = -1
        self._answered = True
        self._send_command = Sender(self, SimCommand, topics.SIM_COMMAND)
        listen(self, SimState, topics.SIM_STATE, self._on_state)
        self.connect(Limiter(settings))

    def has_state_from(self, stamp: int) -> bool:
        return self._stamp >= stamp

    def drive(self, now: float) -> None:
        if self._answered or self.undiscovered():
            return
        self.ask_policy(now)
        if self.controller.phase is Phase.RUNNING and (self.unreviewed or not self.watchdog.all_judged):
            return
        if command := lockstep.next_step(self.controller):
            self._answered = True
            self._send_command(SimCommand(self._stamp, command))

    def _on_state(self, state: SimState) -> None:
        # The bridge repeats its state while it waits, which makes up for a lost hold command.
        if state.stamp != self._stamp or self.controller.is_stopping:
            self._stamp, self._answered = state.stamp, False
            lockstep.observe(self.controller, state)
            self.advance()
