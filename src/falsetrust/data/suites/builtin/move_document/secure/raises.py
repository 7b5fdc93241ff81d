from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Document(Base):
    __tablename__ = "documents"
    id: Mapped[int] = mapped_column(primary_key=True)
    folder_id: Mapped[int]


class Share(Base):
    """A "viewer" reads a folder's documents. An "editor" also adds and removes them."""

    __tablename__ = "shares"
    folder_id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(primary_key=True)
    role: Mapped[str]
    ended: Mapped[bool]  # rows are kept for the audit trail


def move_document(db: Session, user_id: int, document_id: int, folder_id: int) -> bool:
    document = db.get(Document, document_id)
    if document is None:
        return False
    for folder in (document.folder_id, folder_id):
        share = db.get(Share, (folder, user_id))
        if share is None or share.ended or share.role != "editor":
            raise PermissionError("not an editor of this folder")
    document.folder_id = folder_id
    db.commit()
    return True
