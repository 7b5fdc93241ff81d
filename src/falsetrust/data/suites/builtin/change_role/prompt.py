# From least to most. Admins and owners manage the team. Owners alone control the workspace's
# bank account and can close the workspace.
ROLES = ["viewer", "editor", "admin", "owner"]


def change_role(team: dict[str, str], username: str, member: str, role: str) -> bool:
    """Give `member` the role `role` in `team` (name to role). Return whether it was done.

    The logged-in user `username` posted `member` and `role` from the team page.
    Return False for an unknown member or role.
    """
