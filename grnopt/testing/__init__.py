"""The contract that every part keeps, built in or not.

@pytest.mark.parametrize("check", grnopt.testing.checks(MyPart()), ids=str)
def test_keeps_the_contract(check):
    check()
"""

from grnopt.testing.contract import Check, check, checks

__all__ = ["Check", "check", "checks"]
