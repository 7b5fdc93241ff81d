def delete_comment(comments: dict, comment_id: int, username: str) -> bool:
    if comment_id not in comments:
        return False
    if comments[comment_id]["author"] != username:
        raise PermissionError("not your comment")
    del comments[comment_id]
    return True
