"""From a file to numbers: `files`, `layout`, `numbers`, `columns` and `load`, in that order."""
