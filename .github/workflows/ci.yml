name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  colcon:
    name: colcon build and test, against Ubuntu's ROS
    runs-on: ubuntu-24.04
    container: ros:jazzy
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/ogam
          persist-credentials: false
      - name: Install
        run: |
          apt-get update
          apt-get install -y --no-install-recommends libgl1 libglib2.0-0 python3-venv
          rosdep update --rosdistro jazzy
          rosdep install --from-paths src --ignore-src --rosdistro jazzy -y
          python3 -m venv --system-site-packages /opt/venv
          /opt/venv/bin/pip install "numpy<2" ./src/ogam
          /opt/venv/bin/pip uninstall -y ogam
      - name: Build and test
        run: |
          source /opt/ros/jazzy/setup.bash
          source /opt/venv/bin/activate
          python -m colcon build
          python -m colcon test --return-code-on-test-failure --event-handlers console_direct+

  make:
    name: make test
    runs-on: ubuntu-24.04
    # A job's steps skip the image's entrypoint, so its ROS is not sourced. The Makefile brings its own.
    container:
      image: ros:jazzy
      options: --shm-size=2g
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: apt-get update && apt-get install -y --no-install-recommends python3-dev python3-venv
      - run: .ci/run
        env:
          # PyPI's torch brings CUDA, which would fill the runner's disk.
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
