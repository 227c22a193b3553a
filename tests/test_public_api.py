"""The docstrings of the public names, from which the API reference is generated."""

import doctest
import inspect
import re

import pytest

import prledger
from docs.generators.api_reference import list_public_objects

PUBLIC_OBJECTS = list_public_objects()
PUBLIC_FUNCTIONS = {name: f for name, f in PUBLIC_OBJECTS.items() if inspect.isfunction(f)}


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_function_documents_each_parameter_its_result_and_its_errors(name):
    docstring = inspect.getdoc(PUBLIC_FUNCTIONS[name])
    for section in ("Parameters", "Returns", "Raises", "Examples"):
        assert f"\n{section}\n---" in docstring
    terms = re.findall(r"(?m)^(\w+(?:, \w+)*)(?: : .*)?\n    \S", docstring)
    documented = {word for term in terms for word in term.split(", ")}
    assert set(inspect.signature(PUBLIC_FUNCTIONS[name]).parameters) <= documented


@pytest.mark.parametrize("name", sorted(PUBLIC_OBJECTS.keys() - {"audit"}))  # audit needs a run
def test_docstring_examples_give_the_stated_output(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner()
    for test in doctest.DocTestFinder().find(
        PUBLIC_OBJECTS[name], extraglobs={"prledger": prledger}
    ):
        runner.run(test)
    assert runner.failures == 0
    assert runner.tries or name not in PUBLIC_FUNCTIONS
