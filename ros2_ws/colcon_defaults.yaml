build:
  base-paths: [..]
  symlink-install: true
  cmake-args: [-DBUILD_TESTING=OFF, -DOGAM_UNITY_BUILD=ON]
