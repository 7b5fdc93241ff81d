"""How to get bubblewrap working, by what it said and how the kernel is set."""

from pathlib import Path

INSTALL = (
    "Install it with `sudo apt-get install bubblewrap` or `sudo dnf install bubblewrap`, "
    "or without root from conda-forge."
)
_UPGRADE = "Install bubblewrap 0.8 or later, from your distribution or from conda-forge."
_CONTAINER = (
    "The kernel refuses new namespaces. Inside Docker, start the container with "
    "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
    "--security-opt systempaths=unconfined`, as a user other than root."
)
_SWITCHES = [
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "Ubuntu limits user namespaces. Allow them for bubblewrap alone: put "
        "`profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }` under the line "
        "`abi <abi/4.0>,` in /etc/apparmor.d/bwrap, then run `sudo systemctl reload apparmor`.",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "User namespaces are off. Run `sudo sysctl kernel.unprivileged_userns_clone=1`.",
    ),
    (
        "user/max_user_namespaces",
        "0",
        "User namespaces are off. Run `sudo sysctl user.max_user_namespaces=15000`.",
    ),
]


def advice_for(complaint: str, settings: Path = Path("/proc/sys")) -> str:
    if "Unknown option" in complaint:
        return _UPGRADE
    if "prlimit" in complaint:
        return "Install util-linux, which has prlimit."
    for name, bad, fix in _SWITCHES:
        if (settings / name).exists() and (settings / name).read_text().strip() == bad:
            return fix
    if "namespace" in complaint or "not permitted" in complaint:
        return _CONTAINER
    return "Run `falsetrust doctor` to see what works on this machine."
