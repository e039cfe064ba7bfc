"""One LIBERO step with a 256 px picture and masks: fast mode against plain LIBERO."""

import numpy as np
from rows import Row, fastest, report

from ogam.sim.experts import expert_action
from ogam.sim.world import World
from stock_libero import stock_environment

TASK, STEPS = "put the bowl on the stove", 60


def measure():
    world = World()
    world.reset(TASK, 0)
    actions = []
    for _ in range(STEPS):
        actions.append(expert_action(world))
        world.act(actions[-1])

    def fast():
        for action in actions:
            world.act(action)
            world.camera.image()
            world.camera.masks()

    world.reset(TASK, 0)
    world.camera.image(), world.camera.masks()  # the first frames compile shaders, in either simulator
    (ours,) = fastest(fast, rounds=1)
    final, problem = world.data.qpos.copy(), world.problem
    world.close()  # robosuite assumes that its GL context is the only one

    stock = stock_environment(problem)
    stock.set_init_state(problem.stock_states()[0])
    for _ in range(10):
        stock.step([0] * 6 + [-1])
    (theirs,) = fastest(lambda: [stock.step(action) for action in actions], rounds=1)
    note = f"largest difference in the final state: {np.abs(stock.sim.data.qpos - final).max():g}"
    stock.close()
    yield Row("step with picture and masks", 1e3 * ours / STEPS, 1e3 * theirs / STEPS, "ms", note)


if __name__ == "__main__":
    report(measure, __doc__)
