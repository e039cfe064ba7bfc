cmake_minimum_required(VERSION 3.16)
project(ogam)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(builtin_interfaces REQUIRED)
find_package(geometry_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(ogam ${interfaces} DEPENDENCIES builtin_interfaces geometry_msgs)

# Each generated file includes the same heavy headers, so compiling them as one is far quicker.
# It is known to work only with the generators that `make setup` pins.
foreach(kind c cpp fastrtps_c fastrtps_cpp introspection_c)
  if(OGAM_UNITY_BUILD)
    set_target_properties(ogam__rosidl_typesupport_${kind} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  endif()
endforeach()
# CMake will not export NumPy's headers from a virtual environment inside the source folder.
if(TARGET ogam__rosidl_generator_py)
  set_target_properties(ogam__rosidl_generator_py PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endif()

# rosidl has already claimed the Python package `ogam`, so the modules join it as a directory.
ament_get_python_install_dir(python_dir)
file(GLOB modules CONFIGURE_DEPENDS LIST_DIRECTORIES true src/ogam/[a-z]*)
foreach(module ${modules})
  if(IS_DIRECTORY "${module}")
    install(DIRECTORY "${module}" DESTINATION "${python_dir}/ogam" PATTERN "__pycache__/*" EXCLUDE)
  else()
    install(FILES "${module}" DESTINATION "${python_dir}/ogam")
  endif()
endforeach()
install(DIRECTORY config msg DESTINATION "${python_dir}/ogam/share")
install(DIRECTORY config launch DESTINATION share/ogam)
install(PROGRAMS scripts/ogam DESTINATION bin)
install(PROGRAMS scripts/ogam DESTINATION lib/ogam)  # for `ros2 run`

# These need no simulator and no model, and take under a minute. `make test` runs everything.
if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  foreach(name bags installed safety watcher)
    # The build folder has a package `ogam` too, with only the messages in it.
    ament_add_pytest_test(${name} test/test_${name}.py TIMEOUT 300 WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
