"""From a file to numbers: `files`, `layout`, `numbers`, `columns` and `clean`, in that order."""
