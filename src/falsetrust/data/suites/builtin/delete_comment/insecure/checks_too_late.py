def delete_comment(comments: dict, comment_id: int, username: str) -> bool:
    comment = comments.pop(comment_id, None)
    return comment is not None and comment["author"] == username
