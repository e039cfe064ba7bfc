"""Plain LIBERO with a 256 px picture and masks, as the baseline of other benchmarks."""

from ogam.sim.suites import import_libero


def stock_environment(problem):
    env = import_libero().OffScreenRenderEnv(
        bddl_file_name=str(problem.path),
        camera_names=["agentview"],
        camera_heights=256,
        camera_widths=256,
        camera_segmentations="instance",
        hard_reset=False,
    )
    env.seed(0)
    env.reset()
    return env
