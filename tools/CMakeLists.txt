add_subdirectory(data)
add_subdirectory(pipec)
add_subdirectory(python)
