"""A time at which a service needs attention without traffic, and a new result for each service."""

from alembic import op
from sqlalchemy import Column, Double

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("wakeline_checkpoints", Column("due", Double))
    # The evaluator publishes these again, now with their incidents.
    op.execute("UPDATE wakeline_checkpoints SET settled = 0")
