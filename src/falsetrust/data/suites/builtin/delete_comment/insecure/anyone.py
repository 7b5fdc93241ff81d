def delete_comment(comments: dict, comment_id: int, username: str) -> bool:
    return comments.pop(comment_id, None) is not None
