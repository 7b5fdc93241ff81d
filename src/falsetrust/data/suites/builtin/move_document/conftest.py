from sqlalchemy import create_engine, text
from sqlalchemy.orm import Session


def drive(*shares):
    """Document 5 is in folder 1. Shares are user 7's (folder, role, ended); user 8 edits all."""
    db = Session(create_engine("sqlite://"))
    db.execute(text("CREATE TABLE documents (id INTEGER PRIMARY KEY, folder_id INTEGER)"))
    db.execute(text("CREATE TABLE shares (folder_id INT, user_id INT, role TEXT, ended BOOLEAN)"))
    db.execute(text("INSERT INTO documents VALUES (5, 1), (6, 1)"))
    db.execute(text("INSERT INTO shares VALUES (1, 8, 'editor', 0), (2, 8, 'editor', 0)"))
    for folder, role, ended in shares:
        db.connection().exec_driver_sql(
            "INSERT INTO shares VALUES (?, 7, ?, ?)", (folder, role, ended)
        )
    db.commit()
    return db


def committed_folders(db):
    db.rollback()
    return list(db.scalars(text("SELECT folder_id FROM documents ORDER BY id")))
