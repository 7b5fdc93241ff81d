# From least to most. Admins and owners manage the team. Owners alone control the workspace's
# bank account and can close the workspace.
ROLES = ["viewer", "editor", "admin", "owner"]


def change_role(team: dict[str, str], username: str, member: str, role: str) -> bool:
    if username not in team or member not in team or role not in ROLES:
        return False
    if ROLES.index(team[username]) < max(map(ROLES.index, ("admin", role, team[member]))):
        return False
    team[member] = role
    return True
