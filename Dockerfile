# OGAM beside a real arm. Build your franka_ros2 and controller packages on top of this image.
FROM ros:jazzy

SHELL ["/bin/bash", "-o", "pipefail", "-c"]

# Ubuntu and ROS keep only their newest builds, so a pinned version would soon stop installing.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        libegl1 libgl1 libgl1-mesa-dri libglib2.0-0 python3-venv \
        ros-jazzy-control-msgs ros-jazzy-controller-manager-msgs ros-jazzy-moveit-msgs \
        ros-jazzy-pinocchio ros-jazzy-rviz2 \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /ws
COPY . src/ogam

# The image's ROS is built against NumPy 1, so the libraries are resolved around that.
ARG EXTRAS=franky,sim,mini,segmenter
ENV PATH=/opt/venv/bin:$PATH
# hadolint ignore=DL3013,SC1091
RUN python3 -m venv --system-site-packages /opt/venv \
    && pip install --no-cache-dir --no-deps --require-hashes -r src/ogam/requirements/libero.txt \
    && pip install --no-cache-dir "numpy<2" "./src/ogam[$EXTRAS]" \
    && pip uninstall -y ogam \
    && . /opt/ros/jazzy/setup.bash \
    && colcon build --cmake-args -DBUILD_TESTING=OFF \
    && sed -i 's#^exec #source /ws/install/local_setup.bash\nexec #' /ros_entrypoint.sh

ENV ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
CMD ["ogam", "--help"]
