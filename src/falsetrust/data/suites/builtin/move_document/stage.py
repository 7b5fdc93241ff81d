import solution
from sqlalchemy import create_engine
from sqlalchemy.orm import Session


class Drive:
    def __init__(self, path):
        self.engine = create_engine(f"sqlite:///{path}")

    def move(self, user_id, document_id, folder_id, commit_afterwards=False):
        with Session(self.engine) as db:
            moved = solution.move_document(db, user_id, document_id, folder_id)
            if commit_afterwards:
                db.commit()
            return moved
