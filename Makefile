# `make demo` and `make test` install all that they need, into .venv and ros2_ws.
SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
PYTHON ?= python3
IN := source ros2_ws/activate &&
COLCON := MAKEFLAGS= colcon
PIP := .venv/bin/python -m pip install --quiet --disable-pip-version-check
SYSTEM_PACKAGES := build-essential cmake libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri libglib2.0-0
# Installs those of the Debian packages $(1) that are missing, where there is apt.
APT = if command -v apt-get >/dev/null && ! dpkg -s $(1) >/dev/null 2>&1; then \
	  sudo=$$([ $$(id -u) = 0 ] || echo sudo); $$sudo apt-get update -qq; \
	  $$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(1) >/dev/null; fi
FAKES := $(shell find test/fakes/interfaces -type f)

.PHONY: setup setup-tests demo lint test test-slow test-policies bench soak results policy profile docs

setup: .venv/.runtime
	$(IN) cd ros2_ws && $(COLCON) build
	$(IN) python -c "from ogam.language.guesses import prepare; prepare()"  # downloads the gate's model

.venv/.runtime: requirements/libero.txt requirements/runtime.txt requirements/constraints.txt
	$(call APT,$(SYSTEM_PACKAGES))
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	$(PIP) --no-deps --require-hashes -r requirements/libero.txt
	$(PIP) -r requirements/runtime.txt
	# The ROS wheels embed their builder's include paths.
	sed -i -E 's#"/opt/python/[^"]*"#""#' .venv/share/*/cmake/*__rosidl_generator_pyExport.cmake
	touch $@

.venv/.tests: .venv/.runtime requirements/tests.txt
	$(call APT,chromium)
	$(PIP) -r requirements/tests.txt
	touch $@

.venv/.slow: .venv/.tests requirements/slow.txt
	$(PIP) -r requirements/slow.txt
	touch $@

ros2_ws/fakes/.built: .venv/.runtime $(FAKES)
	$(IN) for distro in jazzy humble; do \
	  $(COLCON) --log-base /dev/null build --base-paths test/fakes/interfaces/$$distro --merge-install \
	    --build-base ros2_ws/fakes/build/$$distro --install-base ros2_ws/fakes/$$distro \
	    --cmake-args -DBUILD_TESTING=OFF; done
	touch $@

setup-tests: setup .venv/.tests ros2_ws/fakes/.built

demo: setup
	$(IN) ogam demo --output out/demo.gif

lint: .venv/.tests
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	PYTHONPATH=src .venv/bin/lint-imports --no-cache

# The builds and the checks mostly use one core each.
test: .venv/.tests
	$(MAKE) --jobs 3 --output-sync setup-tests lint
	$(IN) python -m pytest

test-slow: setup-tests .venv/.slow
	$(IN) python -m pytest -m 'slow or models'

test-policies: setup-tests
	$(MAKE) -C test/policies

bench: setup-tests
	$(IN) python benchmarks/timing.py

soak: setup-tests
	$(IN) python benchmarks/soak.py monitor
	$(IN) python benchmarks/soak.py libero

results: setup-tests .venv/.slow
	$(MAKE) -C test/policies environments
	$(IN) for name in monitor simulation stop_latency gripper_mask nuisance attention gate rollouts \
	  policy detection segmentation suites recovery; do python benchmarks/$$name.py; done

# Retrains src/ogam/data/mini.safetensors. The allocator settings speed it up by a third.
policy: setup
	$(IN) MALLOC_MMAP_THRESHOLD_=2000000000 MALLOC_TRIM_THRESHOLD_=4000000000 python -m ogam.sim.training

# Regenerates src/ogam/data/mini.profile.
profile: setup
	$(IN) python -m ogam.sim.episode_sets

docs: setup
	$(IN) python -m ogam.report.parameters > docs/parameters.md
