# The runtime as it ships: one object that holds what it uses of the C++ library, and whose only global symbols are the
# C API. So a C program can link it, and a C++ program's own library, of whatever version, never meets ours.

add_library(pipec_plain_terminate OBJECT ${CMAKE_CURRENT_LIST_DIR}/PlainTerminate.cpp)

set(api_header ${PROJECT_SOURCE_DIR}/runtime/include/pipec/runtime.h)
set(sealed ${PROJECT_BINARY_DIR}/runtime/pipec_runtime.o)
add_custom_command(OUTPUT ${sealed}
  COMMAND ${CMAKE_CURRENT_LIST_DIR}/seal_runtime ${CMAKE_CXX_COMPILER} ${api_header} ${sealed}
          $<TARGET_OBJECTS:pipec_plain_terminate> $<TARGET_FILE:pipec_runtime>
  DEPENDS pipec_runtime pipec_plain_terminate ${CMAKE_CURRENT_LIST_DIR}/seal_runtime
          ${CMAKE_CURRENT_LIST_DIR}/MergeSections.ld
  VERBATIM)
add_custom_target(pipec_runtime_object DEPENDS ${sealed})

add_library(pipec_runtime_static STATIC ${sealed})
add_library(pipec_runtime_shared SHARED ${sealed})
foreach(library pipec_runtime_static pipec_runtime_shared)
  add_dependencies(${library} pipec_runtime_object)
  target_link_libraries(${library} PRIVATE m pthread ${CMAKE_DL_LIBS})
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME pipec_runtime LINKER_LANGUAGE C
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
set_target_properties(pipec_runtime_shared PROPERTIES SOVERSION 0 LINK_OPTIONS "-s;-static-libgcc;LINKER:-z,defs")
