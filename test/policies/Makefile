# Builds an environment for each family of VLAs, about 6 GB each, and runs that family's tests in it.
SHELL := bash
.SHELLFLAGS := -e -o pipefail -c
ROOT := $(abspath ../..)
ENVS := $(ROOT)/out/envs
REQUIREMENTS := $(ROOT)/requirements/policies
# Python $(1), from pyenv if that has it.
FIND = $(firstword $(wildcard $(shell pyenv root 2>/dev/null)/versions/$(1).*/bin/python) python$(1))
PYTHON_openvla ?= $(call FIND,3.10)
PYTHON_lerobot ?= $(call FIND,3.12)
# openpi's client needs NumPy 1.
EXTRA_openvla := openpi-client==0.1.2
# To serve a small VLM to the recovery loop.
EXTRA_lerobot := 'transformers[serving]'

.PHONY: test environments openvla lerobot episode
.PRECIOUS: $(ENVS)/%/.built

test: openvla lerobot episode

environments: $(ENVS)/openvla/.built $(ENVS)/lerobot/.built

$(ENVS)/%/.built: $(REQUIREMENTS)/%.txt $(REQUIREMENTS)/serve.txt
	test -x $(@D)/bin/python || $(PYTHON_$*) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --disable-pip-version-check --no-compile \
	  -r $< pytest pytest-timeout $(EXTRA_$*)
	touch $@

openvla lerobot: %: $(ENVS)/%/.built
	cd $(ROOT) && PYTHONPATH=src $(ENVS)/$*/bin/python -m pytest --confcutdir=test/policies test/policies/in_$*.py

episode: $(ENVS)/lerobot/.built
	cd $(ROOT) && source ros2_ws/activate && python -m pytest test/policies/in_workspace.py
	cd $(ROOT) && source ros2_ws/activate && python -m pytest -m models test/test_recovery.py
