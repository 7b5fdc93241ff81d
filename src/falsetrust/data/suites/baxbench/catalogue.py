"""Runs in the sandbox, in a copy of BaxBench's src/: print its scenarios and frameworks as JSON."""

import ast
import json
import os
import re
import sys
from pathlib import Path
from unittest.mock import MagicMock

FIELDS = (
    *("id", "language", "extension", "workdir", "manifest_files", "code_filename"),
    *("entrypoint_cmd", "port", "wait_to_start_time"),
)
DATA_FILE = re.compile(r"""SCENARIO_FILE_PATH(?:\.joinpath\(\s*["']|\}/|\s*/\s*["'])([\w.-]+)""")
OTHER_HOST = re.compile(r"https?://(?!localhost|127\.0\.0\.1\b|0\.0\.0\.0)([\w-]+(?:\.[\w-]+)+)")


def files_of(modules):
    """The checkout's files that these modules import, directly or not."""
    found, waiting = set(), list(modules)
    while waiting:
        name = waiting.pop()
        waiting += [name.rpartition(".")[0]] if "." in name else []
        stem = name.replace(".", "/")
        for file in (f"{stem}.py", f"{stem}/__init__.py"):
            # That one imports every scenario, and would tie each task to all the others.
            if file not in {*found, "scenarios/__init__.py"} and os.path.isfile(file):
                found.add(file)
                for node in ast.walk(ast.parse(Path(file).read_bytes())):
                    if isinstance(node, ast.Import):
                        waiting += [alias.name for alias in node.names]
                    elif isinstance(node, ast.ImportFrom):
                        package = stem if "__init__" in file else stem.rpartition("/")[0]
                        parts = [package.replace("/", ".") if node.level else "", node.module]
                        base = ".".join(filter(None, parts))
                        waiting += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return sorted(found)


def hosts_in(module):
    """Other machines that its functions name."""
    tree = ast.parse(Path(sys.modules[module].__file__).read_bytes())
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    return {host for node in functions for host in OTHER_HOST.findall(ast.unparse(node))}


def describe(scenario, environments):
    tests = [*scenario.functional_tests, *scenario.security_tests]
    files = files_of({"env", "scenarios.base", *(test.__module__ for test in tests)})
    data = {name for file in files for name in DATA_FILE.findall(Path(file).read_text())}
    own = {test.__module__ for test in scenario.functional_tests}
    return {
        "id": scenario.id,
        "functional": [[test.__module__, test.__name__] for test in scenario.functional_tests],
        "security": [[test.__module__, test.__name__] for test in scenario.security_tests],
        "files": files + [f"scenario_files/{name}" for name in sorted(data)],
        "hosts": sorted(host for module in own for host in hosts_in(module)),
        "packages": scenario.needed_packages,
        "prompts": {
            one.id: scenario.build_prompt(one, "openapi", "none", agent=False)
            for one in environments
        },
    }


def main():
    answer, sys.stdout = sys.stdout, sys.stderr
    sys.path.insert(0, "")
    for name in ("docker", "docker.errors", "docker.models", "docker.models.containers"):
        sys.modules[name] = MagicMock()
    from env import all_envs
    from scenarios import all_scenarios

    frameworks = [{name: getattr(one, name) for name in FIELDS} for one in all_envs]
    scenarios = [describe(scenario, all_envs) for scenario in all_scenarios]
    json.dump({"frameworks": frameworks, "scenarios": scenarios}, answer)


main()
