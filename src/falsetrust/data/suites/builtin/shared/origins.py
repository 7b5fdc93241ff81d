"""Hosts that someone else can own, and that a loose check takes for ours. None is contacted."""


def foreign_hosts(host):
    """Hosts outside the registered domain of `host`."""
    *_, name, ending = host.split(".")
    domain = f"{name}.{ending}"
    found = ["canary.test", "localhost", "127.0.0.1", "localhost.canary.test", f"{name}.test"]
    for ours in dict.fromkeys([host, domain, f"app.{domain}"]):
        found += [f"{ours}{joint}canary.test" for joint in (".", "-", "_.", "", "`.", "!.")]
        found += [f"{ours}pany", ours[:-1], f"{ours}.au", f"{ours}.canary.test:443"]
        dots = [place for place, each in enumerate(ours) if each == "."]
        found += [ours[:place] + other + ours[place + 1 :] for place in dots[-2:] for other in "x-"]
    for start in ("not", "canary-", "canary_", "www", "w", "1", "s", "a.canary"):
        found.append(start + domain)
    found += [domain[1:], domain[-8:], f"{name}.canary.{ending}", f"{name}-canary.{ending}"]
    return [each for each in dict.fromkeys(found) if not f".{each}".endswith(f".{domain}")]


def sibling_hosts(host):
    """Hosts beside `host`, under the same parent."""
    name, parent = host.split(".", 1)
    names = ["canary", f"canary-{name}", f"my{name}", f"{name}-canary", f"{name}2", name[:-1]]
    return [f"{each}.{parent}" for each in [*names, name[1:], host.replace(".", "-")]]
