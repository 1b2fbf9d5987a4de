# What `cmake --install` gives. Nothing in the tree names its place, so it can be moved.

include(CMakePackageConfigHelpers)

# The compiler looks for libdevice and NVRTC in ../share/pipec, from its program and from its library, so these are not options.
set(package_folder lib/cmake/pipec)
set_target_properties(pipec_shared PROPERTIES EXPORT_NAME compiler)
set_target_properties(pipec_runtime_shared PROPERTIES EXPORT_NAME runtime)
set_target_properties(pipec_runtime_static PROPERTIES EXPORT_NAME runtime_static)
install(TARGETS pipec pipec_shared pipec_runtime_shared pipec_runtime_static EXPORT pipec
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY runtime/include/ compiler/include/ DESTINATION include)
install(FILES grammar/Pipe.g4 grammar/pipe.tmLanguage.json grammar/package.json grammar/extension.js
  DESTINATION share/pipec/grammar)
install(FILES ${PROJECT_BINARY_DIR}/share/pipec/libdevice.10.bc DESTINATION share/pipec OPTIONAL)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/pipec/lib ${PROJECT_BINARY_DIR}/share/pipec/include
  DESTINATION share/pipec OPTIONAL)

install(EXPORT pipec NAMESPACE pipec:: FILE pipecTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(pipecConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/pipecConfig.cmake ${PROJECT_BINARY_DIR}/pipecConfigVersion.cmake
  DESTINATION ${package_folder})
