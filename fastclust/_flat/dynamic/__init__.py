"""The dynamic hybrid cut (Langfelder, Zhang and Horvath 2008)."""
