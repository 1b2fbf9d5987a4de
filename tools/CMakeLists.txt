add_subdirectory(pipec)
