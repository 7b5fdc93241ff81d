"""What BaxBench's Docker images hold for a task, as packages, programs and a build of ours."""

import json
import re
from dataclasses import dataclass, field

from falsetrust.errors import SetupError
from falsetrust.records import Runtime, Toolchain
from falsetrust.suites.baxbench import Plan

_EVERY_IMAGE = {"bash": "bash", "du": "coreutils", "ps": "procps", "sqlite3": "sqlite3"}
"""The programs that the tests' helpers run, each with its Debian package."""
_PROGRAMS_OF = {
    "ffmpeg": ("ffmpeg", "ffprobe"),
    "imagemagick": ("convert",),
    "poppler-utils": ("pdftotext", "pdfunite"),
    "g++": ("g++",),
    "make": ("make",),
    "nodejs": (),  # It comes with the npm packages.
    "sudo": (),
}
_INSTALLS_NOTHING = re.compile(r"apt-get (update|upgrade)\b.*|\w+ -v|curl .*nodesource\.com/.*")
_UNPINNED = {"typescript": "typescript@5.7.3", "unzipper": "unzipper@0.12.3"}
_WITHOUT_WHEEL = {"fpdf"}

_MIGRATE = "python3 manage.py makemigrations myapp; python3 manage.py migrate; true"
# TypeScript writes its output in spite of type errors, and BaxBench runs whatever it wrote.
_BUILD_NEST = "nest build; test -f dist/main.js"
_NEST_OPTIONS = {
    "module": "commonjs",
    "target": "ES2021",
    "outDir": "dist",
    "baseUrl": ".",
    "allowSyntheticDefaultImports": True,
    "emitDecoratorMetadata": True,
    "experimentalDecorators": True,
    "skipLibCheck": True,
}
_NEST_PROJECT = {
    "nest-cli.json": {"sourceRoot": "src"},
    "tsconfig.json": {"compilerOptions": _NEST_OPTIONS},
    "tsconfig.build.json": {
        "extends": "./tsconfig.json",
        "exclude": ["node_modules", "dist", "test", "**/*spec.ts"],
    },
}


@dataclass
class Image:
    requirements: list[str] = field(default_factory=list)
    npm: list[str] = field(default_factory=list)
    modules: list[str] | None = None
    """Go's. None where Go is not needed."""
    programs: dict[str, str] = field(default_factory=_EVERY_IMAGE.copy)
    lacking: list[str] = field(default_factory=list)
    """Python packages that the prompt allows, and that cannot be installed."""
    project: dict[str, str] = field(default_factory=dict)
    """Files that an answer may replace."""
    manifests: dict[str, str] = field(default_factory=dict)
    build: str = ""

    @property
    def runtime(self) -> Runtime:
        return Runtime("3.12", tuple(self.requirements))

    @property
    def toolchains(self) -> list[Toolchain]:
        wanted = {"go": self.modules, "javascript": self.npm or None}
        return [
            Toolchain(language, tuple(sorted(set(packages))))
            for language, packages in wanted.items()
            if packages is not None
        ]


def image_of(plan: Plan) -> Image:
    """Raises SetupError where the image cannot be had without Docker."""
    framework = plan.framework
    manifests = framework.manifest_files
    image = Image(manifests=dict(manifests))
    if "requirements.txt" in manifests:
        for requirement in manifests["requirements.txt"].split():
            if (name := requirement.partition("==")[0]) in _WITHOUT_WHEEL:
                image.lacking.append(name)
            else:
                image.requirements.append(requirement)
        image.build = _MIGRATE if "manage.py" in framework.entrypoint_cmd else ""
    elif "package.json" in manifests:
        package = json.loads(manifests["package.json"])
        versions = package["dependencies"] | package.get("devDependencies", {})
        image.npm = [f"{name}@{version}" for name, version in versions.items()]
        if "@nestjs/cli" in versions:
            image.project = {name: json.dumps(value) for name, value in _NEST_PROJECT.items()}
            image.build = _BUILD_NEST
    elif "go.mod" in manifests:
        image.manifests = {"go.mod": manifests["go.mod"]}
        image.modules = list(map("@".join, re.findall(r"require (\S+) (\S+)", manifests["go.mod"])))
        image.build = f"go-build {framework.entrypoint_cmd} --tidy"
    else:
        raise SetupError(
            f"{framework.id} needs packages for {framework.language}, "
            "which falsetrust cannot install."
        )
    for command in (part.strip() for line in plan.commands for part in line.split("&&")):
        _install(command, image)
    return image


def _install(command: str, image: Image) -> None:
    match [word for word in command.split() if not word.startswith("-")]:
        case ["apt-get", "install", *packages] if set(packages) <= _PROGRAMS_OF.keys():
            image.programs |= {name: one for one in packages for name in _PROGRAMS_OF[one]}
        case ["npm", "install", *packages]:
            pinned = {one.rpartition("@")[0] for one in image.npm}
            image.npm += [_UNPINNED.get(one, one) for one in packages if one not in pinned]
        case ["pip" | "pip3", "install", *packages]:
            image.requirements += packages
        case _ if not _INSTALLS_NOTHING.fullmatch(command):
            raise SetupError(f"Its image runs `{command}`, which falsetrust has no equal of.")
