from dataclasses import replace
from itertools import product

import libsbml
import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import grnopt
from grnopt.output.model_files import read_model, write_model
from grnopt.output.sbml import problems, read_law, write_sbml
from grnopt.results.assessment import assess
from grnopt.run.registry import registry

BUILT_IN = sorted(name for kind, name in registry(None).offers if kind == "model")
MUTANTS = (("lex-A", 0.0), ("2 β", 0.4))
CASES = {"plain": {"lag": 0.0, "stimulus": None}, "lag and stimulus": {}, "mutants": {"mutants": MUTANTS}}


def identifiers(path):
    document = libsbml.readSBMLFromFile(str(path))
    return {species.getName(): species.getId() for species in document.getModel().getListOfSpecies()}


def by_roadrunner(path, times, genes):
    runner = pytest.importorskip("roadrunner").RoadRunner(str(path))
    runner.integrator.relative_tolerance = 1e-9
    return np.array(runner.simulate(times=times, selections=[f"[{gene}]" for gene in genes]))


def by_copasi(path, times, genes):
    basico = pytest.importorskip("basico")
    model = basico.load_model(str(path))
    levels = basico.run_time_course(model=model, values=list(times), r_tol=1e-9, use_sbml_id=True)
    basico.remove_datamodel(model)
    return levels[genes].to_numpy()


@pytest.mark.parametrize("simulator", [by_roadrunner, by_copasi])
@pytest.mark.parametrize(("model", "case"), [*product(BUILT_IN, CASES), ("odd", "lag and stimulus")])
def test_other_simulators_agree_with_simulate(posed, model, case, simulator, tmp_path):
    result = posed(model, **CASES[case])
    write_sbml(result.model, path := tmp_path / "model.sbml")
    ours = result.simulate(series="<b>heat").pivot(index="time", columns="gene", values="value")
    ids = identifiers(path)
    theirs = simulator(path, ours.index.to_numpy() - ours.index[0], [ids[gene] for gene in ours])
    assert problems(path) == []
    np.testing.assert_allclose(theirs / result.model.system.top, ours / result.model.system.top, atol=1e-5)


def dosed(model):
    """A schedule and an estimated profile, which act on a gene that a stimulus drives to 0."""
    times = np.array([2, 3, 4, 5.5, 6, 8])
    inputs = {
        "2 β": grnopt.Profile(np.array([1.0, 3.2, 3.3, 6.4]), np.array([5.0, 50, 0, 20])),
        "time": grnopt.Profile(np.array([3.0, 4.6, 7]), np.array([0.2, 3, 1]), estimated=True),
    }
    levels = np.random.default_rng(0).uniform(4, 10, (1, len(times), 2))
    data = grnopt.Dataset(("a", "b"), (grnopt.Series("s", times, levels, inputs=inputs),), scale="linear")
    edges = pd.DataFrame({"regulator": [*inputs, "a"], "target": ["a", "a", "b"]})
    parts = grnopt.part("model", model), grnopt.part("objective", "sse")
    fitting = grnopt.pose(data, *parts, edges=edges, drive=grnopt.Drive(0.7, stimulus=(4, 5.7)))
    fitting = fitting.fixing(g=0.2) if model == "s-system" else fitting.fixing(weight=0.3, stimulus=-1)
    fit = grnopt.Fit.of(fitting)
    return grnopt.Result(data.genes, grnopt.network_of(fit), assess(fit, data).model)


@pytest.mark.parametrize("simulator", [by_roadrunner, by_copasi])
@pytest.mark.parametrize("model", BUILT_IN)
def test_other_simulators_agree_on_inputs_and_on_levels_that_reach_zero(model, simulator, tmp_path):
    result = dosed(model)
    write_sbml(result.model, path := tmp_path / "model.sbml")
    ours = result.simulate().pivot(index="time", columns="gene", values="value")
    assert problems(path) == []
    assert (ours.a.min() == 0) == (model != "s-system")
    np.testing.assert_allclose(simulator(path, ours.index.to_numpy() - 2, ["a", "b"]), ours, atol=1e-4)


@pytest.mark.parametrize("model", BUILT_IN)
def test_a_stored_model_keeps_its_inputs(model, tmp_path):
    result = dosed(model)
    stored = read_model(write_model(result.model, tmp_path), tmp_path)
    assert stored.estimated == ("time",)
    np.testing.assert_allclose(stored.run_free().levels, result.model.run_free().levels, rtol=1e-9)


@pytest.mark.parametrize("model", BUILT_IN)
def test_the_lag_and_the_stimulus_matter_in_that_comparison(posed, model):
    result = posed(model)
    unlagged = replace(result, model=replace(result.model, system=replace(result.model.system, lag=0.0)))
    for other in (result.simulate(stimulus="none"), unlagged.simulate()):
        assert (other.value / result.simulate().value - 1).abs().max() > 1e-3


def test_names_stay_whole_and_an_identifier_keeps_its_own(posed, names, tmp_path):
    write_sbml(posed("hill").model, path := tmp_path / "model.sbml")
    ids = identifiers(path)
    assert len({ids[name] for name in names}) == len(names)
    assert ids["lex_A"] == "lex_A"


@settings(max_examples=10)
@given(st.lists(st.text(min_size=1), min_size=9, max_size=9, unique=True))
def test_any_names_give_valid_sbml(posed, tmp_path_factory, genes):
    model = posed("linear").model
    path = tmp_path_factory.getbasetemp() / "any.sbml"
    write_sbml(replace(model, system=replace(model.system, nodes=tuple(genes))), path)
    assert problems(path) == []
    assert {gene for gene in genes if gene.isprintable()} <= set(identifiers(path))


@pytest.mark.parametrize("model", [*BUILT_IN, "odd"])
def test_a_loaded_result_simulates_as_before(posed, model, tmp_path):
    result = posed(model)
    result.save(tmp_path)
    np.testing.assert_allclose(grnopt.load(tmp_path).simulate().value, result.simulate().value, rtol=1e-6)


def test_the_law_survives_a_pass_through_libsbml(posed, tmp_path):
    law = posed("odd").model.system.law
    write_sbml(posed("odd").model, path := tmp_path / "model.sbml")
    libsbml.writeSBMLToFile(libsbml.readSBMLFromFile(str(path)), str(path))
    assert read_law(path, False).numpy_rate(0.3, 0.5, 0.7, 0.2, 0.4) == pytest.approx(
        law.numpy_rate(0.3, 0.5, 0.7, 0.2, 0.4)
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<ci>basal</ci>", "<ci>__import__('pathlib').Path('ran').touch()</ci>"),
        ('<cn type="integer">-1</cn>', "<cn>__import__('pathlib').Path('ran').touch()</cn>"),
        ("<power/>", "<system/>"),
        ("<power/>", "<exp/>"),
        ("lambda>", "other>"),
        ("</sbml>", ""),
    ],
)
def test_an_edited_law_runs_no_code(posed, old, new, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    posed("hill").save("out")
    path = tmp_path / "out/model.sbml"
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(grnopt.InputError, match=r"model\.sbml|damaged"):
        grnopt.load("out")
    assert not (tmp_path / "ran").exists()


def test_a_function_that_sbml_lacks_is_named(posed, tmp_path):
    model = posed("linear").model
    law = replace(model.system.law, rate=sp.erf(model.system.law.rate))
    with pytest.raises(grnopt.PluginError, match="erf"):
        write_sbml(replace(model, system=replace(model.system, law=law)), tmp_path / "model.sbml")
