"""Puts the compiled kernels of `make wheel` in the wheel. Any other build stays pure Python."""

import os
import sys
import sysconfig

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ShipKernels(BuildHookInterface):
    def initialize(self, version, build_data):
        if not (folder := os.environ.get("FASTCLUST_KERNELS")):
            return
        if sysconfig.get_platform() != "linux-x86_64":
            raise SystemExit("Kernels are shipped only for Linux on x86-64.")
        python = f"cp{sysconfig.get_config_var('py_version_nodot')}"
        # They call only Python, Numba and functions that every version of glibc has.
        build_data["tag"] = f"{python}-{python}{sys.abiflags}-manylinux_2_17_x86_64"
        build_data["pure_python"] = False
        build_data["force_include"][folder] = "fastclust/shipped-kernels"
