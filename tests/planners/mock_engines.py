"""Engines that misbehave, installed as any third party's would be."""

import os

from unified_planning.engines import PlanGenerationResult, PlanGenerationResultStatus
from unified_planning.plans import ActionInstance, SequentialPlan
from up_pyperplan.engine import OptEngineImpl


class Honest(OptEngineImpl):
    def _solve(self, problem, *_, **__):
        print("a banner")
        return super()._solve(problem)


class Backwards(OptEngineImpl):
    def _solve(self, problem, *_, **__):
        result = super()._solve(problem)
        result.plan = SequentialPlan(result.plan.actions[::-1])
        return result


class Short(OptEngineImpl):
    def _solve(self, problem, *_, **__):
        plan = SequentialPlan([ActionInstance(problem.actions[0])])
        return PlanGenerationResult(PlanGenerationResultStatus.SOLVED_OPTIMALLY, plan, self.name)


class Quitter(OptEngineImpl):
    def _solve(self, *_, **__):
        return PlanGenerationResult(PlanGenerationResultStatus.UNSOLVABLE_INCOMPLETELY, None, self.name)


class Glutton(OptEngineImpl):
    def _solve(self, *_, **__):
        return PlanGenerationResult(PlanGenerationResultStatus.MEMOUT, None, self.name)


class Raiser(OptEngineImpl):
    def _solve(self, *_, **__):
        raise ValueError("no licence")


class Crasher(OptEngineImpl):
    def _solve(self, *_, **__):
        os._exit(1)
