# The runtime as it ships: one object that holds what it uses of the C++ library, and whose only global symbols are the
# C API. So a C program can link it, and a C++ program's own library, of whatever version, never meets ours.

set(api_header ${PROJECT_SOURCE_DIR}/runtime/include/pipec/runtime.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${api_header})
file(STRINGS ${api_header} api REGEX "^PIPEC_API ")
list(TRANSFORM api REPLACE "^[^(]* (pipec_[a-z_]+)\\(.*" "\\1")
list(TRANSFORM api PREPEND -Wl,--require-defined= OUTPUT_VARIABLE roots)

add_library(pipec_plain_terminate OBJECT ${CMAKE_CURRENT_LIST_DIR}/PlainTerminate.cpp)

set(sealed ${PROJECT_BINARY_DIR}/runtime/pipec_runtime.o)
add_custom_command(OUTPUT ${sealed}
  # Left in their groups, our copies of inline functions would give way to the program's, and leave holes.
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -fuse-ld=bfd -Wl,--gc-sections,--force-group-allocation ${roots}
          -Wl,-T,${CMAKE_CURRENT_LIST_DIR}/MergeSections.ld $<TARGET_OBJECTS:pipec_plain_terminate>
          $<TARGET_FILE:pipec_runtime> -l:libstdc++.a -lgcc_eh -lgcc -o ${sealed}.open
  # The C++ library's "unique" symbols can be made local only by way of being weak.
  COMMAND objcopy --wildcard --weaken-symbol=_Z* --strip-debug ${sealed}.open ${sealed}.weak
  COMMAND objcopy --wildcard --keep-global-symbol=pipec_* --strip-unneeded ${sealed}.weak ${sealed}
  DEPENDS pipec_runtime pipec_plain_terminate ${CMAKE_CURRENT_LIST_DIR}/MergeSections.ld
  VERBATIM)
add_custom_target(pipec_runtime_object DEPENDS ${sealed})

add_library(pipec_runtime_static STATIC ${sealed})
add_library(pipec_runtime_shared SHARED ${sealed})
foreach(library pipec_runtime_static pipec_runtime_shared)
  add_dependencies(${library} pipec_runtime_object)
  target_link_libraries(${library} PRIVATE m ${CMAKE_DL_LIBS})
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME pipec_runtime LINKER_LANGUAGE C
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
set_target_properties(pipec_runtime_shared PROPERTIES SOVERSION 0 LINK_OPTIONS "-s;LINKER:-z,defs")
