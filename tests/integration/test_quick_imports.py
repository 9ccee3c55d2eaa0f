import subprocess
import sys

import pytest

START = "import sys; from harness.plumbing.quick_imports import quicken_imports; quicken_imports('shop')"


def printed(code, folder):
    done = subprocess.run([sys.executable, "-c", f"{START}\n{code}"], cwd=folder, capture_output=True, text=True)
    return done.stdout.split() or done.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("from shop import apple; print(apple, 'shop.nuts' in sys.modules)", ["1", "False"]),
        ("import shop; print(shop.nuts.pecan, shop.nut)", ["2", "2"]),
        ("from shop import basket; print(basket)", ["3"]),
        ("from shop import *; print(apple, nut, basket)", ["1", "2", "3"]),
        ("import shop; shop.pear", "AttributeError: module 'shop' has no attribute 'pear'"),
    ],
)
def test_a_lazy_package_has_the_names_of_the_plain_one(tmp_path, code, expected):
    (shop := tmp_path / "shop").mkdir()
    (shop / "__init__.py").write_text("from .fruit import apple\nfrom .nuts import pecan as nut\nbasket = apple + nut")
    (shop / "fruit.py").write_text("apple = 1")
    (shop / "nuts.py").write_text("pecan = 2")

    assert printed(code, tmp_path) == expected
