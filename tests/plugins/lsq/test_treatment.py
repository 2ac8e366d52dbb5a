import numpy as np

import grnopt


def test_a_treated_series_is_told_from_its_control_with_no_regulator_to_explain_it():
    times, rng = np.arange(8.0), np.random.default_rng(0)
    courses = {
        "control": np.ones((8, 3)),
        "treated": 1 - np.array([6, 3, -0.8]) * np.expm1(-times / 2)[:, None],
    }
    series = [grnopt.Series(k, times, x * rng.lognormal(0, 0.05, (3, 8, 3))) for k, x in courses.items()]
    data = grnopt.Dataset(("a", "b", "c"), tuple(series), scale="linear")
    result = grnopt.infer(data, screen=Silent(), model="hill", corrections=False, jobs=1)
    table = result.simulate(series="treated", changes=True)
    np.testing.assert_allclose(table.value, courses["treated"].ravel(), rtol=0.15, atol=0.05)
    np.testing.assert_allclose(table.unperturbed, 1, atol=0.1)


class Silent(grnopt.Screen):
    """Finds no edge and no stimulus."""

    def run(self, data, context):
        return grnopt.Screening(grnopt.network_from_matrix(data.genes, data.genes, *np.zeros((2, 3, 3))))
