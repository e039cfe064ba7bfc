build:
  base-paths: [..]
  symlink-install: true
  cmake-args: [-DBUILD_TESTING=OFF, -DCMAKE_UNITY_BUILD=ON, -DCMAKE_UNITY_BUILD_BATCH_SIZE=0]  # fewer compiler runs
