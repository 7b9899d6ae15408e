import re

import planfit


def test_results_show_a_short_escaped_view_that_says_simulated(study):
    steps = study.steps.assign(participant="<script>" + study.steps["participant"], **{"<u>": "<i>"})
    odd = planfit.study_of(study.tasks, steps, None, study.settings | {"title": "<b>Odd</b>"})
    comparison = planfit.compare(odd, {"<s>": "optimal", "chance": "chance"}, repeats=1)
    recovery = planfit.recover(study, ["optimal", "no-undo"], repeats=1, max_steps=5)
    for shown in (odd, comparison, planfit.score_study(odd), recovery):
        html = shown._repr_html_()
        assert "SIMULATED" in html and "<table" in html and not re.search("<(i|u|b|s|script)>", html)
        assert "SIMULATED" in repr(shown) and len(repr(shown)) < 120
    assert (
        repr(odd) == f"<Study 'SIMULATED data: <b>Odd</b>': participants 12, tasks 10, trials 96, steps {len(steps):,}>"
    )
    assert odd._repr_html_().count("&lt;script&gt;") == 20 and f"of {len(steps):,} rows" in odd._repr_html_()


def test_tasks_and_boards_show_themselves(tower_tasks):
    assert repr(tower_tasks) == "<TaskSet 'domain.pddl': kind pddl, tasks 10>"
    assert "tasks 12" in planfit.design_tower_tasks("shallice")._repr_html_()
    board = planfit.read_board("Red blue green||")
    assert board == (("red", "blue", "green"), (), ()) and board._repr_svg_() == planfit.berg_board(21)._repr_svg_()
