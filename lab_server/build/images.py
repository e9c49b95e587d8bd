"""One image for each algorithm, target and optimisation."""

import hashlib
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from instruments.boards import BOARDS
from instruments.programs import cached_build, content_key
from lab_server.build import elf
from lab_server.build.toolchains import COMMON_FLAGS, OPTIMIZE_FLAGS, Toolchain
from lab_server.catalogue import Algorithm
from lab_server.errors import LabError
from lab_server.resources import FIRMWARE

HARNESS_SOURCES = tuple(
    f"harness/{name}.c" for name in ("main", "link", "crc32", "call", "workload", "task", "plan")
)
ALGORITHM_SYMBOLS = ("mode_setup", "mode_encrypt", "mode_decrypt", "mode_state")
STACK_RESERVE_BYTES = 256
TIMEOUT_S = 120


class ImageTooLargeError(LabError):
    pass


@dataclass(frozen=True)
class Image:
    algorithm: Algorithm
    target: str
    identity: int
    """What the firmware puts in every reply."""
    compiler: str
    flags: tuple[str, ...]
    sources: dict[str, str]
    folder: Path

    @property
    def elf_path(self) -> Path:
        return self.folder / "image.elf"

    @property
    def intel_hex(self) -> str:
        return (self.folder / "image.hex").read_text()

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.intel_hex.encode()).hexdigest()

    @property
    def footprint(self) -> elf.Footprint:
        """The algorithm's own, with the library functions that it calls."""
        return elf.footprint(self.folder / "algorithm.elf")


def build_image(algorithm: Algorithm, toolchain: Toolchain, optimize: str) -> Image:
    own = algorithm.cipher_variant.sources + algorithm.mode_variant.sources
    own += toolchain.library_sources
    harness = HARNESS_SOURCES + toolchain.board_sources
    flags = (
        *toolchain.compile_flags,
        *COMMON_FLAGS,
        OPTIMIZE_FLAGS[optimize],
        "-Iinclude",
        *(f"-D{name}={value}" for name, value in _defines(algorithm).items()),
    )
    sources = _read_with_includes(own + harness, flags, toolchain)
    key = content_key(
        [
            toolchain.compiler.version,
            toolchain.linker.version,
            *flags,
            *toolchain.link_flags,
            *toolchain.sizing_flags,
            *(name + text for name, text in sources.items()),
        ]
    )
    identity = int(key[:8], 16)
    flags += (f"-DIMAGE_ID={identity:#010x}UL",)

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            own_objects, harness_objects = (
                [_compile(toolchain, flags, source, Path(scratch)) for source in group]
                for group in (own, harness)
            )
            _link(toolchain, folder / "image.elf", *own_objects, *harness_objects)
            if toolchain.name in BOARDS:
                _check_fit(algorithm, toolchain.name, elf.footprint(folder / "image.elf"))
                (folder / "image.hex").write_text(elf.intel_hex(folder / "image.elf"))
                roots = [word for symbol in ALGORITHM_SYMBOLS for word in ("-u", symbol)]
                roots += ["-e", ALGORITHM_SYMBOLS[0], *toolchain.sizing_flags]
                _link(toolchain, folder / "algorithm.elf", *roots, *own_objects)

    folder = cached_build("images", key, build)
    compiler = toolchain.compiler.version
    return Image(algorithm, toolchain.name, identity, compiler, flags, sources, folder)


def _defines(algorithm: Algorithm) -> dict[str, int]:
    return {
        "CIPHER_BLOCK_BYTES": algorithm.cipher.block_bytes,
        "CIPHER_KEY_BYTES": algorithm.cipher.key_bytes,
        "MODE_KEY_BYTES": algorithm.key_bytes,
        **algorithm.cipher_variant.defines,
        **algorithm.mode_variant.defines,
    }


def _read_with_includes(
    names: tuple[str, ...], flags: tuple[str, ...], toolchain: Toolchain
) -> dict[str, str]:
    """Every file of ours that goes into the image. It errs towards too many: #if is ignored."""
    folders = [FIRMWARE / flag[2:] for flag in flags if flag.startswith("-I")]
    scripts = [flag for flag in toolchain.link_flags if flag.endswith(".ld")]
    waiting = [(FIRMWARE / name).resolve() for name in (*names, *scripts)]
    texts: dict[Path, str] = {}
    while waiting:
        if (path := waiting.pop()) not in texts:
            texts[path] = path.read_text()
            for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', texts[path], re.MULTILINE):
                candidates = (folder / name for folder in (path.parent, *folders))
                waiting += [each.resolve() for each in candidates if each.is_file()]
    return {path.relative_to(FIRMWARE.resolve()).as_posix(): texts[path] for path in sorted(texts)}


def _compile(toolchain: Toolchain, flags: tuple[str, ...], source: str, scratch: Path) -> str:
    output = str(scratch / f"{source.replace('/', '-')}.o")
    _run(toolchain.compiler.path, *flags, "-c", source, "-o", output)
    return output


def _link(toolchain: Toolchain, output: Path, *arguments: str) -> None:
    _run(toolchain.linker.path, *toolchain.link_flags, *arguments, "-o", str(output))


def _run(*command: str) -> None:
    done = subprocess.run(
        command, cwd=FIRMWARE, capture_output=True, text=True, timeout=TIMEOUT_S, check=False
    )
    if done.returncode == 0:
        return
    overflows = re.findall(r"region\W+(\w+)\W+overflowed by (\d+) bytes", done.stderr)
    if overflows:
        region, excess = max(overflows, key=lambda overflow: int(overflow[1]))
        raise ImageTooLargeError(f"the image is {excess} bytes too large for the mote's {region}")
    raise LabError(f"{Path(command[0]).name} failed:\n{done.stderr.strip()[:2000]}")


def _check_fit(algorithm: Algorithm, mote: str, whole: elf.Footprint) -> None:
    board = BOARDS[mote]
    for memory, needed, present in (
        ("flash", whole.rom_bytes, board.flash_bytes),
        ("RAM", whole.ram_bytes + STACK_RESERVE_BYTES, board.ram_bytes),
    ):
        if needed > present:
            raise ImageTooLargeError(
                f"with the harness, {algorithm} needs {needed} bytes of {memory}, "
                f"and a {mote} has {present}"
            )
