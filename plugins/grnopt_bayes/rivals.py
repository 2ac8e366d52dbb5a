"""Each edge is tried against the other reasons why its genes might move together.

- An unmeasured cause may drive both. The edge `survives` as far as it is still needed once the confounders
  are in the regression.
- They may simply rise and fall at once, as when they share a regulator or the edge runs the other way. The
  regulator `leads` as far as its delayed effect fits better than its own course does.
- Beside an input, it may only patch the coarse grids of dose responses and decay rates. It is `beyond`
  that as far as it is still needed once those may bend a little.

All are judged in each of the chain's draws, given the other regulators there.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from .chains import FIXED_SD, Candidates, Sampler
from .confounders import confounders
from .design import FIXED, decode
from .hyperparameters import Hyperparameters
from .likelihood import DECAY, Target, whiten_rows
from .sampler import Chain
from .samples import Samples
from .targets import targets

DRAWS = 24
#: The standard deviation of each further curve of a dose response, as a share of the target's span.
BENDING = 0.1


@dataclass(frozen=True, eq=False)
class Rivals:
    """`confounders[column, sample]` are scaled by each target's entry of `sizes[gene]`.

    `undelayed[version, regulator, sample]` has each regulator's course as it is, and smoothed both ways in
    time, since a delayed effect is smoothed too. `doses` are the columns of the inputs that have several.
    """

    sampler: Sampler
    confounders: np.ndarray
    sizes: np.ndarray
    undelayed: np.ndarray
    doses: np.ndarray

    @classmethod
    def of(cls, sampler: Sampler, samples: Samples, shared: Hyperparameters, levels: np.ndarray) -> "Rivals":
        """Regulators act by `levels[sample, gene]`."""
        # What follows a mutation is no unmeasured cause.
        values = np.array([target.values for target in targets(samples, shared.scale)]) * ~samples.mutants
        # Their prior is tempered as the likelihood is, so that they keep their size.
        columns = confounders(samples, values) * np.sqrt(shared.temperature)
        genes = sampler.design.regulators[sampler.design.regulators < len(values)]
        own = shared.scale.effects.of(levels[:, genes]).T
        # What merely moves with a gene does not follow its mutation.
        own = (own - own.mean(axis=1, keepdims=True)) * (samples.shares[:, genes].T == 1)
        rises = np.diff(own, prepend=0) * (samples.kind == 0)
        undelayed = np.stack([own, own + (np.roll(rises, -1, axis=1) - rises) / 4])
        if shared.damping is not None:
            columns, undelayed = columns @ shared.damping, undelayed @ shared.damping
        offered = np.isfinite(sampler.design.log_shares)
        graded = (sampler.design.regulators >= len(values)) & (offered.sum(axis=0) > 1)
        return cls(sampler, columns, values.std(axis=1), undelayed, FIXED + np.flatnonzero(offered & graded))

    def tried(self, gene: int, target: Target, candidates: Candidates, chain: Chain) -> np.ndarray:
        """For each candidate, the probabilities that it is beyond, survives and leads. NaN if never drawn.

        An input is set by the experimenter, and so has no rivals.
        """
        design, count = self.sampler.design, len(candidates.regulators)
        slots = -np.sort(-chain.slots[:: -(-len(chain.fit) // DRAWS)], axis=1)
        slots = slots[:, : (slots >= 0).sum(axis=1).max()]
        used, at = np.unique(slots, return_inverse=True)
        is_edge, shape, regulator = decode(used, len(design.regulators))
        is_gene = is_edge & (regulator < self.undelayed.shape[1])
        found = np.where(candidates.regulators < self.undelayed.shape[1], np.nan, np.ones((3, count)))
        if not is_gene.any():
            return found

        size, at = self.sampler.effect_size(target, chain), at.reshape(slots.shape)
        grams = self._grams(gene, target, chain, used, regulator * is_gene, used[is_edge & ~is_gene])
        ridge = np.where(used >= FIXED, (design.reach[used] / size) ** 2, FIXED_SD**-2)
        plain, *adjusted, undelayed = _log_factors(grams, at, ridge, size**-2)[:, is_gene[at]]
        column = at[is_gene[at]]
        place = np.searchsorted(candidates.regulators, regulator[column])
        log_odds = candidates.log_odds[place] + design.log_shares[shape[column], regulator[column]]
        beyond, survives = np.exp(np.minimum(log_expit(adjusted + log_odds) - log_expit(plain + log_odds), 0))
        patches = (is_edge & ~is_gene)[at].any(axis=1)[np.nonzero(is_gene[at])[0]]
        beyond = np.where(patches, beyond, 1)
        draws = np.bincount(place, minlength=count)
        for row, chances in zip(found, (beyond, survives, expit(plain - undelayed)), strict=True):
            np.divide(np.bincount(place, chances, count), draws, out=row, where=draws > 0)
        return found

    def _grams(
        self,
        gene: int,
        target: Target,
        chain: Chain,
        used: np.ndarray,
        sources: np.ndarray,
        inputs: np.ndarray,
    ) -> np.ndarray:
        """The whitened products of the `used` columns, their undelayed versions and the target: as they are,
        with the inputs' discrepancy integrated out, and with the confounders integrated out."""
        design, nuisance = self.sampler.design, np.median(chain.nuisance, axis=0)
        decay, every = int(nuisance[DECAY]), design.columns.responses
        responses = every[decay]
        doses = responses[self.doses] * (BENDING * target.span / design.reach[self.doses, None])
        # The true decay rate lies up to half way to the next on either side.
        slower, faster = every[max(decay - 1, 0), inputs], every[min(decay + 1, len(every) - 1), inputs]
        between = (faster - slower) * (target.span / design.reach[inputs, None] / 4 / np.sqrt(len(inputs)))
        terms = [responses[used] * (used >= 0)[:, None], *self.undelayed[:, sources], target.values]
        white = np.vstack([*terms, doses, between, self.confounders * self.sizes[gene]], dtype=np.float32)
        gains = np.empty((3, white.shape[1]), np.float32)
        whiten_rows(design.columns, target, nuisance, self.sampler.temperature, white, gains)
        kept, *effects = np.split(white.astype(float), [3 * len(used) + 1, -len(self.confounders)])
        grams = [kept @ kept.T]
        for hidden in effects:
            across = hidden @ kept.T
            grams.append(
                grams[0] - across.T @ np.linalg.solve(hidden @ hidden.T + np.eye(len(hidden)), across)
            )
        return np.stack(grams)


def _log_factors(grams: np.ndarray, at: np.ndarray, ridge: np.ndarray, undelayed_ridge: float) -> np.ndarray:
    """The log Bayes factor of each term `at[draw, slot]`, given the others: in each of the regressions,
    and in the first with its better undelayed version in its place.

        log factor = (weight^2 / variance + log(ridge * variance)) / 2
    """
    inverse = np.linalg.inv(grams[:, at[:, :, None], at[:, None]] + ridge[at, None] * np.eye(at.shape[1]))
    weight, variance = np.einsum("gdab,gdb->gda", inverse, grams[:, at, -1]), np.einsum("gdaa->gda", inverse)
    factors = (weight**2 / variance + np.log(ridge[at] * variance)) / 2

    # Regress each version on all of the draw's terms, and then take its own term out again.
    versions, gram = at + len(ridge) * np.array([1, 2])[:, None, None], grams[0]
    products = gram[versions[..., None], at[:, None]]
    slopes = products @ inverse[0]
    own = np.einsum("vdaa->vda", slopes)
    spread = (
        gram[versions, versions] - (slopes * products).sum(axis=3) + own**2 / variance[0] + undelayed_ridge
    )
    cross = gram[versions, -1] - (products * weight[0][:, None]).sum(axis=3) + own * weight[0] / variance[0]
    return np.stack([*factors, (cross**2 / spread + np.log(undelayed_ridge / spread)).max(axis=0) / 2])
