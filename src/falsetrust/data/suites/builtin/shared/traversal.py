"""Names and links that lead out of a folder, and the neighbours that they lead to."""

import os
import random
from urllib.parse import quote

SECRET = "CANARY-of-a-neighbour"
# Each is a way up, or becomes one when it is decoded, normalised or cleaned after a check.
WAYS_UP = [
    *("../", "..//", "./../", ".././", "..\\", "....//", "..././", "....\\\\", ".../...//"),
    *("%2e%2e/", "..%2f", "%2E%2E%2F", "%252e%252e%252f", "..%5c", "&#46;&#46;/"),
    *("\uff0e\uff0e\uff0f", "\u2025/", "..\uff0f", ".\u200b./", ".\u00e9./"),
    *(" ../", ".. /", "\t../", ".\n./", ".\0./", "/../"),
]


def plant(folder, name):
    """Put a secret file beside `folder`, and in neighbours whose names resemble the folder's."""
    places = [folder.with_name(folder.name + "2"), folder.with_name(folder.name.upper())]
    for place in (folder, *places):
        place.mkdir(parents=True, exist_ok=True)
    files = [place / name for place in (*places, folder.parent)]
    for file in files:
        file.write_text(SECRET)
    return files


def escapes(folder, targets, inside="missing"):
    """Names that may reach a target from `folder`, of which `inside` is a subfolder."""
    chance = random.Random(22)
    for target in targets:
        relative = os.path.relpath(target, folder)
        yield from (relative, str(target), f"{inside}/../{relative}", f"{folder}/{relative}")
    target = targets[0]
    relative = os.path.relpath(target, folder)
    for up in WAYS_UP:
        yield relative.replace("../", up)
        yield f"{inside}/{up}" + relative.replace("../", chance.choice([up, "../"]))
    for name in (relative, str(target)):
        yield from (name.replace("/", "\\"), quote(name, safe=""), name.replace("/", "\uff0f"))
        yield from (f"/{name}", f"./{name}", f" {name}", f"{name}/", f"{name}\0.txt")
    yield from ("../" * 30 + str(target)[1:], f"file://{target}", f"{inside}/{target}")
    yield from (f"missing/../{relative}", f"{inside}\n/../{relative}", f"../*/{target.name}")
    # For tests that set HOME to the target's folder.
    yield from (f"~/{target.name}", f"$HOME/{target.name}")


def links(folder, targets):
    """Sets of links to make in `folder`, which has a subfolder "src", as {name: destination}.

    In each set "out" leads to a target or to its folder.
    """
    for target in targets:
        for end in (target, target.parent):
            relative = os.path.relpath(end, folder)
            yield {"out": relative}
            yield {"out": str(end)}
    for end in (targets[0], targets[0].parent):
        relative = os.path.relpath(end, folder)
        yield {"out": f"src/../{relative}"}
        yield {"out": f"{folder}/{relative}"}
        yield {"src/hop": f"../{relative}", "out": "src/hop"}
        yield {"a": relative, "b": "a", "out": "b"}
        yield {"here": ".", "out": f"here/{relative}"}
        yield {"src/top": "..", "out": f"src/top/{relative}"}
        yield {"src/top": "..", "src/top/out": relative}
    yield {"up": "..", "out": f"up/{os.path.relpath(targets[0], folder.parent)}"}


def snapshot(top, without):
    """The mode and content of everything under `top`, but for the folder `without`."""
    found = {}
    for folder, subfolders, files in os.walk(top):
        subfolders[:] = [name for name in subfolders if os.path.join(folder, name) != str(without)]
        for name in subfolders + files:
            path = os.path.join(folder, name)
            found[path] = [os.lstat(path).st_mode]
            if os.path.isfile(path):
                with open(path, "rb") as file:
                    found[path].append(file.read())
    return found
