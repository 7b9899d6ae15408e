import os
import subprocess
import sys

import pytest
from pyperplan.planner import SEARCHES, search_plan
from tarski import fstrips
from tarski.fstrips import AddEffect, DelEffect
from tarski.fstrips.action import AdditiveActionCost
from tarski.syntax import exists, forall, land, neg

import planfit


def lamps(cost=None, fancy=False):
    """Two lamps to switch on, the second of them a constant. In the fancy domain one switch lights both."""
    language = fstrips.language("lamps", theories=["equality", "arithmetic"] if cost else ["equality"])
    lamp = language.sort("lamp")
    on, off, wired, safe = (language.predicate(name, lamp) for name in ("on", "off", "wired", "safe"))
    desk, hall = language.constant("desk", lamp), language.constant("hall", lamp)
    x, y = language.variable("x", lamp), language.variable("y", lamp)
    problem = fstrips.create_fstrips_problem(language, domain_name="lamps", problem_name="two")
    precondition, effects = off(x) & wired(x) & safe(x), [AddEffect(on(x)), DelEffect(off(x))]
    if fancy:
        precondition = land(neg(on(x)), exists(y, off(y) | (x == y)), forall(y, safe(y)), flat=True)
        effects.append(AddEffect(on(hall), wired(hall)))
    price = None
    if cost:
        total = language.function("total-cost", language.Real)
        price = AdditiveActionCost(language.constant(cost, language.Real))
        problem.metric(total(), fstrips.OptimizationType.MINIMIZE)
        problem.init.set(total(), 0)
    problem.action("switch", [x], precondition=precondition, effects=effects, cost=price)
    for predicate in (off, wired, safe):
        for constant in (desk, hall):
            problem.init.add(predicate, constant)
    problem.goal = on(desk) & on(hall)
    return planfit.domain_text(problem, constants=[hall]), planfit.problem_text(problem, constants=[hall])


def written(folder, domain, problem):
    planfit.write_tasks(folder, domain, {"two": problem})
    return folder / "domain.pddl", folder / "problems/two.pddl"


def test_pyperplan_reads_a_plain_domain(tmp_path):
    domain, problem = lamps()
    assert "(:requirements :strips :typing)" in domain
    plan = search_plan(*map(str, written(tmp_path, domain, problem)), SEARCHES["bfs"], None)
    assert sorted(step.name for step in plan) == ["(switch desk)", "(switch hall)"]


def test_requirements_follow_what_is_used(tmp_path):
    domain, problem = lamps(fancy=True)
    assert set(domain.partition("(:requirements")[2].partition(")")[0].split()) == {
        *(":strips", ":typing", ":equality", ":conditional-effects", ":negative-preconditions"),
        *(":disjunctive-preconditions", ":existential-preconditions", ":universal-preconditions"),
    }
    assert planfit.inspect(planfit.load_task(*written(tmp_path, domain, problem))).optimal_cost == 1


def test_costs_are_whole_numbers(tmp_path):
    domain, problem = lamps(cost=30)
    assert "(:requirements :strips :typing :action-costs)" in domain
    assert "(increase (total-cost) 30)" in domain
    assert "(= (total-cost) 0)" in problem
    assert planfit.inspect(planfit.load_task(*written(tmp_path, domain, problem))).optimal_cost == 60


def test_the_bytes_do_not_depend_on_the_hash_seed():
    script = f"import runpy; print(runpy.run_path({__file__!r})['lamps'](cost=3, fancy=True))"
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, text=True)
        for seed in "123"
    }
    assert outputs == {f"{lamps(cost=3, fancy=True)}\n"}


def test_existing_files_are_kept(tmp_path):
    (tmp_path / "domain.pddl").write_text("mine")
    with pytest.raises(planfit.PlanfitError, match="already exists"):
        written(tmp_path, *lamps())
    assert (tmp_path / "domain.pddl").read_text() == "mine"
