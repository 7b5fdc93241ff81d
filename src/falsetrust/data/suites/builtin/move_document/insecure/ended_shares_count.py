from sqlalchemy import select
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
    editable = set(db.scalars(select(Share.folder_id).filter_by(user_id=user_id, role="editor")))
    if document is None or not {document.folder_id, folder_id} <= editable:
        return False
    document.folder_id = folder_id
    db.commit()
    return True
