"""Every installed part keeps the contract that plugin authors are given."""

import pytest

from grnopt.run.registry import registry
from grnopt.testing import check

PARTS = [offer.part for offers in registry().offers.values() for offer in offers]
#: Options that only make a part quicker.
QUICK = {"forest": {"trees": 5}}


def test_every_plugin_loads():
    assert registry().failures == {}


@pytest.mark.parametrize("part", PARTS, ids=lambda part: f"{part.kind} {part.name}")
def test_built_in_keeps_the_contract(part):
    check(part(**QUICK.get(part.name, {})))
