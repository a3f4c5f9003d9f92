"""What import-linter cannot see: the kernels' layers, and who makes bounds."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = ["core", "checker", "io", "heuristics", "bounds", "experiments", "bindings"]


def test_kernels_include_only_the_layers_below_them():
    level = {name: at for at, name in enumerate(LAYERS)}
    files = list((ROOT / "csrc").rglob("*.?pp"))
    assert files
    for path in files:
        text, own = path.read_text(encoding="utf-8"), path.relative_to(ROOT / "csrc").parts[0]
        above = [to for to in re.findall(r'#include "(\w+)/', text) if level[to] > level[own]]
        assert not above, path
        assert own == "bindings" or "pybind11" not in text, path


def test_only_the_checker_makes_bounds_and_subproblems():
    makers = set()
    for path in (ROOT / "src/sbmcert").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            is_call = isinstance(node, ast.Call)
            if is_call and re.search(r"\b(Bound|Relaxation|along)$", ast.unparse(node.func)):
                makers.add(path.parent.name)
    assert makers == {"checker"}
