"""Genetic programming on DEAP. Least squares weights the summands of each tree."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from deap import algorithms, base, gp, tools
from formulas import OPERATIONS, Formula, Model, fitted, summands

CROSSOVER, MUTATION, TOURNAMENT = 0.8, 0.2, 4


class Fitness(base.Fitness):
    weights = (-1.0, -1.0)  # penalised error; among equals, the smaller tree


class Tree(gp.PrimitiveTree):
    def __init__(self, nodes: list) -> None:
        super().__init__(nodes)
        self.fitness = Fitness()

    def formula(self) -> Formula:
        stack: list[Formula] = []
        for node in reversed(self):
            if node.arity:
                stack.append((node.name, stack.pop(), stack.pop()))
            elif isinstance(node.value, str):
                stack.append(("feature", int(node.value.removeprefix("ARG"))))
            else:
                stack.append(("constant", node.value))
        return stack[0]


def evolve(
    x: np.ndarray,
    y: np.ndarray,
    penalty: Callable[[Model], float],
    *,
    population_size: int,
    generations: int,
    max_nodes: int,
    seed: int,
    deadline: float,
) -> Iterator[Model]:
    """Yields each model that is the best so far by error plus penalty, starting with the mean of `y`."""
    yield Model(float(y.mean()))
    random.seed(seed)  # DEAP draws from this generator
    toolbox = _toolbox(x.shape[1], max_nodes)

    @cache
    def assess(terms: tuple[Formula, ...]) -> tuple[Model, float]:
        model, error = fitted(terms, x, y)
        return model, round(error + penalty(model), 9)

    best = None
    population = [Tree(toolbox.grow()) for _ in range(population_size)]
    for _ in range(generations):
        for tree in population:
            if time.monotonic() > deadline:
                return
            if not tree.fitness.valid:
                model, loss = assess(tuple(sorted(set(summands(tree.formula())))))
                tree.fitness.values = loss, len(tree)
                if best is None or tree.fitness > best.fitness:
                    best = tree
                    yield model
        parents = tools.selTournament(population, population_size - 1, TOURNAMENT)
        population = [best, *algorithms.varAnd(parents, toolbox, CROSSOVER, MUTATION)]


def _constant() -> float:
    return round(random.uniform(-2, 2), 2)


def _toolbox(features: int, max_nodes: int) -> base.Toolbox:
    primitives = gp.PrimitiveSet("model", features)
    for name, operation in OPERATIONS.items():
        primitives.addPrimitive(operation, 2, name)
    primitives.addEphemeralConstant("constant", _constant)
    toolbox = base.Toolbox()
    toolbox.register("grow", gp.genHalfAndHalf, primitives, 1, min(3, (max_nodes + 1).bit_length() - 2))
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register("mutate", gp.mutUniform, expr=partial(gp.genGrow, min_=0, max_=2), pset=primitives)
    for variation in "mate", "mutate":
        toolbox.decorate(variation, gp.staticLimit(len, max_nodes))
    return toolbox
