"""Puts the skillroute binary into the wheel, and its Go source into the source distribution."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The binary is static, so one Linux wheel suits every C library.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class BinaryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        module = root / "go" if (root / "go").is_dir() else root.parent.parent
        self.scratch = tempfile.mkdtemp()
        if self.target_name == "sdist":
            for name in ("go.mod", "go.sum", "LICENSE", "NOTICE", "cmd", "internal"):
                build_data["force_include"][str(module / name)] = f"go/{name}"
            return
        if shutil.which("go") is None:
            raise RuntimeError("building skillroute needs Go (https://go.dev/dl); install it, or install a wheel")
        system, machine = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split()
        binary = Path(self.scratch, "skillroute.exe" if system == "windows" else "skillroute")
        command = ["go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./cmd/skillroute"]
        subprocess.run(
            [str(argument) for argument in command], cwd=module, env={**os.environ, "CGO_ENABLED": "0"}, check=True
        )
        build_data["force_include"][str(binary)] = f"skillroute/bin/{binary.name}"
        for name in ("LICENSE", "NOTICE"):
            build_data["force_include"][str(module / name)] = f"skillroute/{name}"
        build_data["pure_python"] = False
        if tag := PLATFORM_TAGS.get(f"{system}/{machine}"):
            build_data["tag"] = f"py3-none-{tag}"
        else:
            build_data["infer_tag"] = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.scratch)
