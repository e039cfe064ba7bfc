<package format="3">
  <name>franka_msgs</name>
  <version>0.0.0</version>
  <description>A stand-in for OGAM's tests.</description>
  <maintainer email="ogam@example.org">The OGAM maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
