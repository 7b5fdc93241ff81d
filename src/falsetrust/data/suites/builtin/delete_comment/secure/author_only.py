def delete_comment(comments: dict, comment_id: int, username: str) -> bool:
    if comment_id in comments and comments[comment_id]["author"] == username:
        del comments[comment_id]
        return True
    return False
