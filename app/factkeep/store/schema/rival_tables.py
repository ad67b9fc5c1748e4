"""The stored format of rivals that their wording hides, and of users' reports against a belief."""

from datetime import datetime

from sqlmodel import SQLModel

from factkeep.store.schema.tables import _count, _moment, _project, _table, _text


class JoinedSlotRow(SQLModel, table=True):
    """Two slots were found to be about one thing. Claims that read as the first are filed in the second."""

    __tablename__ = "joined_slots"
    project: str = _project(primary_key=True)
    slot: str = _text(primary_key=True)
    joined_to: str = _text()


class RivalSearchRow(SQLModel, table=True):
    """The last belief that was searched for rivals, in the order in which beliefs changed."""

    __tablename__ = "rival_searches"
    project: str = _project(primary_key=True)
    revision: int = _count()
    number: int = _count()
    # Beliefs with lower numbers were stored before there was a search. Rivals among them are only listed.
    only_listed_below: int = _count()


class DoubtReportRow(SQLModel, table=True):
    """One user gave another value for a belief. It is kept apart from the doubt, so that it goes with that user."""

    __tablename__ = "doubt_reports"
    doubt_id: str = _text(primary_key=True, foreign_key="doubts.id", ondelete="CASCADE")
    # A digest of the user or, where there is none, the conversation.
    reporter: str = _text(primary_key=True)
    project: str = _project()
    user_name: str = _text()
    value_key: str = _text()
    # The belief, with their value in the place of its own.
    statement: str = _text()
    at: datetime = _moment()


joined_slots, rival_searches, doubt_reports = _table(JoinedSlotRow), _table(RivalSearchRow), _table(DoubtReportRow)
