build:
  base-paths: [..]
  symlink-install: true
  cmake-args: [-DBUILD_TESTING=OFF]
