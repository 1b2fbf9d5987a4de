add_subdirectory(pipec)
add_subdirectory(python)
