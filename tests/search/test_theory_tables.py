"""What the theories work out about a position, on random tasks with all of PDDL, against the whole state graph."""

import functools
from contextlib import suppress

import numpy as np
import pytest
from search.random_pddl import RandomTask
from search.test_random_numbers import RandomNumericTask
from search.test_random_tasks import SEEDS, ground

from planfit import Limits, TooLargeError
from planfit.search.backward_chains import chain_masses
from planfit.search.best_first import BestFirstSearch
from planfit.search.goal_order import goal_order
from planfit.search.graph import StateGraph
from planfit.search.needs import FREE, need_graph
from planfit.search.subgoal_distances import SubgoalSearch


@pytest.fixture(scope="module", params=["classical", "numeric"])
def graphs(request):
    """The tasks that have few states, each with its space and the states that have options."""
    found = []
    for seed in range(SEEDS):
        for task in ground(RandomNumericTask(seed) if request.param == "numeric" else RandomTask(seed, seed % 3 == 0)):
            with suppress(TooLargeError):
                space = StateGraph.of(task, Limits(max_states=100)).space
                space.limits = Limits()
                if len(states := np.flatnonzero(space.edges(np.arange(space.state_count))[1])):
                    found.append((task, space, states))
    assert len(found) > SEEDS // 2
    return found


def test_needs_are_met_exactly_where_goals_hold_and_actions_are_legal(graphs):
    for task, space, _ in graphs:
        graph = need_graph(task.grounding, task.goal)
        unmet = graph.unmet(space.packing, space.states)
        np.testing.assert_array_equal(unmet[graph.goals].any(axis=0), space.packing.unmet(space.states, task.goal) > 0)
        for way, state in np.argwhere((graph.requires @ unmet == 0) & (graph.action != FREE)[:, None]):
            legal = task.grounding.actions[graph.action[way]] in space.successors(state)
            assert legal or task.grounding.fluents  # updates that clash make an action illegal


def test_chains_and_votes_are_probabilities(graphs):
    for task, space, states in graphs:
        states = states[:10]
        first = np.cumsum([0, *space.edges(states)[1][:-1]])
        masses = chain_masses(task, space, states)
        assert (masses >= 0).all() and (np.add.reduceat(masses.sum(axis=1), first) < 1 + 1e-5).all()
        np.testing.assert_allclose(
            np.add.reduceat(BestFirstSearch().first_actions(task, space, states), first), 1, 1e-5
        )


@pytest.mark.parametrize("horizon", [1, 2, 5])
def test_subgoal_distances_equal_a_breadth_first_search(graphs, horizon):
    for task, space, states in graphs:
        search = SubgoalSearch(goal_order(task, space.packing, space.limits), horizon)
        settled, goals = search.settled(task, space), len(need_graph(task.grounding, task.goal).goals)

        @functools.cache
        def steps(state, aim, space=space, settled=settled):
            layer = {state}
            for depth in range(1, horizon + 1):
                if settled[list(layer)].max() >= aim:
                    return depth
                layer |= {after for each in layer for after in space.successors(each).values()}
            return np.inf

        expected = [
            [steps(after, min(settled[state] + more, goals)) for more in (1, 2, 3, 4)]
            for state in states[:6]
            for after in space.successors(state).values()
        ]
        np.testing.assert_array_equal(search.distances(task, space, states[:6]), expected)
