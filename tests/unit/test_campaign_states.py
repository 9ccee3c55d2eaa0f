"""Every pair of states, tried on a store in memory."""

from itertools import product

import pytest
from sqlalchemy import create_engine, delete, insert, select

from harness.campaign.store import tables
from harness.campaign.store.states import NEXT_STATES, transition

ALLOWED = {
    "campaigns": "planning>pending pending>running running>completed "
    "planning>cancelled pending>cancelled running>cancelled",
    "runs": "pending>running pending>missed pending>cancelled running>completed running>failed",
    "turns": "pending>running pending>cancelled running>completed running>failed",
    "sessions": "running>closed running>expired running>cancelled",
    "analyses": "queued>generating generating>completed generating>failed",
}


@pytest.mark.parametrize("name", ALLOWED)
def test_only_the_allowed_changes_of_state_reach_the_store(name):
    table, allowed = getattr(tables, name), {tuple(each.split(">")) for each in ALLOWED[name].split()}
    row = {column.name: 0 for column in table.columns if not column.nullable}
    with create_engine("sqlite://").begin() as connection:
        table.create(connection)
        for old, new in product({state for pair in allowed for state in pair}, {new for _, new in allowed}):
            connection.execute(delete(table))
            connection.execute(insert(table).values(row | {"status": old}))
            connection.execute(transition(table, new))
            assert connection.scalar(select(table.c.status)) == (new if (old, new) in allowed else old)
    assert {(old, new) for old, following in NEXT_STATES[table].items() for new in following} == allowed


def test_nothing_returns_to_its_first_state():
    for table, states in NEXT_STATES.items():
        with pytest.raises(ValueError, match="No state"):
            transition(table, next(iter(states)))
