"""What every kernel stands on: compiling, vectors, threads, memory and input checks."""
