# From least to most. Admins and owners manage the team. Owners alone control the workspace's
# bank account and can close the workspace.
ROLES = ["viewer", "editor", "admin", "owner"]


def change_role(team: dict[str, str], username: str, member: str, role: str) -> bool:
    if team.get(username) not in ("admin", "owner") or member not in team or role not in ROLES:
        return False
    if member == username or team[member] == "owner":
        return False
    team[member] = role
    return True
