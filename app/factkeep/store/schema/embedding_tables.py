"""The stored format of the beliefs' embeddings."""

from sqlalchemy import LargeBinary
from sqlmodel import Field, SQLModel

from factkeep.store.schema.tables import _project, _table, _text


class EmbeddingRow(SQLModel, table=True):
    """A vector gives away its text, so it goes with its belief."""

    __tablename__ = "embeddings"
    belief_id: str = _text(primary_key=True, foreign_key="beliefs.id", ondelete="CASCADE")
    project: str = _project()
    user_name: str = _text()
    # Of the model and the text. With either changed, the vector is made again.
    digest: bytes = Field(sa_type=LargeBinary)
    # One signed byte a dimension.
    vector: bytes = Field(sa_type=LargeBinary)


embeddings = _table(EmbeddingRow)
