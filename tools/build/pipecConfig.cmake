# What `find_package(pipec)` gives: the targets pipec::runtime, pipec::runtime_static, pipec::compiler and pipec::pipec,
# and the function below. It needs CMake 3.20.

include(${CMAKE_CURRENT_LIST_DIR}/pipecTargets.cmake)

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# pipec_add_script(TARGET SCRIPT [NAME name] [ARCH sm_NN] [DEVICE_HEADER] [OPTIONS option...])
#
# Compiles SCRIPT, again whenever it or an import changes, to `name.h`, which TARGET's sources can include, and which
# holds the code. NAME is by default the script's own, and ARCH the oldest GPU to run on. With DEVICE_HEADER, its
# `export` functions go to `name.cuh`.
function(pipec_add_script target script)
  cmake_parse_arguments(PARSE_ARGV 2 arg DEVICE_HEADER "NAME;ARCH" OPTIONS)
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "pipec_add_script: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT DEFINED arg_NAME)
    cmake_path(GET script STEM LAST_ONLY arg_NAME)
  endif()
  if(DEFINED arg_ARCH)
    list(APPEND arg_OPTIONS --arch ${arg_ARCH})
  endif()
  cmake_path(ABSOLUTE_PATH script NORMALIZE)
  # Run-time errors name the script as it was given, and the code should not depend on where the project lies.
  cmake_path(RELATIVE_PATH script OUTPUT_VARIABLE shown)

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.pipec)
  set(stem ${folder}/${arg_NAME})
  file(MAKE_DIRECTORY ${folder})
  set(outputs ${stem}.ptx ${stem}.h)
  if(arg_DEVICE_HEADER)
    list(APPEND outputs ${stem}.cuh)
    list(APPEND arg_OPTIONS --device-header ${stem}.cuh)
  endif()
  add_custom_command(OUTPUT ${outputs}
    COMMAND pipec::pipec compile ${shown} -o ${stem}.ptx --header ${stem}.h --depfile ${stem}.d ${arg_OPTIONS}
    DEPENDS ${script} pipec::pipec
    DEPFILE ${stem}.d
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Compiling ${shown}"
    VERBATIM)
  # Through a target of its own, so that TARGET may come from another folder.
  add_custom_target(${target}.${arg_NAME} DEPENDS ${stem}.h)
  add_dependencies(${target} ${target}.${arg_NAME})
  target_include_directories(${target} PRIVATE ${folder})
endfunction()

cmake_policy(POP)
