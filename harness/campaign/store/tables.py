"""The store's tables. `states` says which values each `status` column can take."""

from sqlalchemy import JSON, Boolean, Column, Double, Integer, MetaData, String, Table, Text, UniqueConstraint

metadata = MetaData()

ENDED = ("completed", "cancelled")
INTERRUPTED = "Interrupted: its scheduler stopped. It may have reached the target, so it is not sent again."
PRIVATE = "private"
MAX_TURN_CHARACTERS = 8000  # of a message or a reply. The replay keeps a longer reply whole.

campaigns = Table(
    "campaigns",
    metadata,
    Column("id", String(120), primary_key=True),
    Column("status", String(16), nullable=False),
    Column("revision", Integer, nullable=False),  # every writer raises it first, which locks the campaign
    Column("plan", JSON, nullable=False),
    Column("setup", JSON, nullable=False),
    Column("server", Text),  # a URL or PRIVATE; fixed by the time the campaign starts
    Column("started_at", Double),
    Column("ended_at", Double),
)

runs = Table(
    "campaign_runs",
    metadata,
    Column("campaign_id", String(120), primary_key=True),
    Column("entry", Integer, primary_key=True, autoincrement=False),
    Column("occurrence", Integer, primary_key=True, autoincrement=False),
    Column("workload", String(120), nullable=False),
    Column("version", String(20), nullable=False),  # the digest of its task and expectations
    Column("capabilities", JSON, nullable=False),
    Column("planned", Double, nullable=False),  # seconds into the window
    Column("status", String(16), nullable=False),
    Column("owner", String(32)),
    Column("on_cluster", Boolean),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("revision", Integer),  # the campaign's, when the run ended
    Column("verdict", String(16)),
    Column("headline", Text),
    Column("measures", JSON(none_as_null=True)),
    # An index, in the form that is made in one statement with its table.
    UniqueConstraint("status", "campaign_id", "planned", "entry", "occurrence", name="campaign_runs_by_status"),
)

schedulers = Table(
    "campaign_schedulers",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("beats", Integer, nullable=False),
)

analyses = Table(
    "campaign_analyses",
    metadata,
    Column("campaign_id", String(120), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("status", String(16), nullable=False),
    Column("owner", String(32)),
    Column("findings", JSON(none_as_null=True)),
    Column("error", Text),
)

sessions = Table(
    "campaign_sessions",
    metadata,
    Column("campaign_id", String(120), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("status", String(16), nullable=False),
    Column("manual", Boolean, nullable=False),
    Column("persona", String(120), nullable=False),
    Column("goal", String(120), nullable=False),
    Column("variation", Text),  # how a derived seed departs from its persona and goal
    Column("scope_id", String(255)),
    Column("opened_at", Double, nullable=False),
    Column("revision", Integer, nullable=False),  # the campaign's, when the session opened
    Column("experience", JSON(none_as_null=True)),
    Column("review", JSON(none_as_null=True)),
)

turns = Table(
    "campaign_turns",
    metadata,
    Column("campaign_id", String(120), primary_key=True),
    Column("session", Integer, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("status", String(16), nullable=False),
    Column("owner", String(32)),
    Column("message", Text, nullable=False),
    Column("reply", Text),
    Column("error", Text),
)
