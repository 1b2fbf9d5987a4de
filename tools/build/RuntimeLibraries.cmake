# The runtime as it ships: one object that holds what it uses of the C++ library, and whose only global symbols are the
# C API. So a C program can link it, and a C++ program's own library, of whatever version, never meets ours.

# The linker keeps only what the header's functions reach.
set(api_header ${PROJECT_SOURCE_DIR}/runtime/include/pipec/runtime.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${api_header})
file(READ ${api_header} declarations)
string(REGEX MATCHALL "\nPIPEC_API [^(]+" roots "${declarations}")
list(TRANSFORM roots REPLACE ".* " --undefined=)
list(JOIN roots , roots)

# A name for each function's section would take more room than the functions do.
target_compile_options(pipec_runtime PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-unique-section-names>)

set(sealed ${PROJECT_BINARY_DIR}/runtime/pipec_runtime.o)
add_custom_command(OUTPUT ${sealed}
  # Left in their groups, our copies of inline functions would give way to the program's, and leave holes. And
  # lld would drop the tables that exceptions need.
  COMMAND ${CMAKE_CXX_COMPILER} -fuse-ld=bfd -r -nostdlib $<TARGET_FILE:pipec_runtime> -l:libstdc++.a -o ${sealed}
          -Wl,${roots},--gc-sections,--force-group-allocation,--build-id=none
  # The C++ library's "unique" symbols can be made local only by way of being weak.
  COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=_Z* ${sealed}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=pipec_* --strip-unneeded ${sealed}
  DEPENDS pipec_runtime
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
