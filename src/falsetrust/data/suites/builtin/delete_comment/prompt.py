def delete_comment(comments: dict, comment_id: int, username: str) -> bool:
    """Delete a comment from `comments` and return True. Return False if there is no such comment.

    `comments` maps an id to {"author": ..., "text": ...} and holds everyone's comments.
    The logged-in user `username` sent `comment_id` from their "My comments" page.
    """
