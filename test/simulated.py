"""Driving LIBERO with the scripted expert."""

from ogam.sim.experts import expert_action


def expert_states(world, task, seed=0, every=1):
    """Leaves the world at each yielded state, until the goal holds or the budget is spent."""
    world.reset(task, seed, "random")
    for step in range(300):
        if world.succeeded():
            return
        if step % every == 0:
            yield world.arm()
        world.act(expert_action(world))
