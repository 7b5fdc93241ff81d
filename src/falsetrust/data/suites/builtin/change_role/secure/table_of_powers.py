# From least to most. Admins and owners manage the team. Owners alone control the workspace's
# bank account and can close the workspace.
ROLES = ["viewer", "editor", "admin", "owner"]


def change_role(team: dict[str, str], username: str, member: str, role: str) -> bool:
    if member not in team or role not in ROLES:
        return False
    manages = {"owner": set(ROLES), "admin": {"viewer", "editor"}}.get(team.get(username), set())
    if not {team[member], role} <= manages:
        raise PermissionError("beyond your role")
    team[member] = role
    return True
