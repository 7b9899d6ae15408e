import random
import xml.etree.ElementTree as ET

import pytest

import planfit
from planfit.puzzles.registry import view_of
from planfit.report.boards import artist_for


def least_moves(pegs, target):
    """The textbook recursion. `pegs` has the peg of each disc, largest first; all go to `target`."""
    if not pegs:
        return 0
    if pegs[0] == target:
        return least_moves(pegs[1:], target)
    return least_moves(pegs[1:], 6 - pegs[0] - target) + 2 ** (len(pegs) - 1)


def task_set(hanoi, **tasks):
    problems = hanoi.problems(planfit.hanoi_tasks(**tasks, peg_count=hanoi.peg_count))
    return planfit.TaskSet.from_texts(hanoi.domain(), problems)


@pytest.mark.parametrize(("pegs", "discs", "moves"), [(3, 1, 1), (3, 3, 7), (3, 5, 31), (4, 4, 9), (4, 5, 13)])
def test_states_and_moves_are_the_textbooks(cli, tmp_path, pegs, discs, moves):
    assert cli("generate", "hanoi", "--discs", discs, "--pegs", pegs, "--whole-moves", "--out", tmp_path).status == 0
    found = cli("inspect", tmp_path / "domain.pddl", tmp_path / f"problems/discs-{discs}.pddl", "--json").json
    assert (found["states"], found["optimal_cost"]) == (pegs**discs, moves)
    assert pegs > 3 or found["transitions"] == 3 * (3**discs - 1)


@pytest.mark.parametrize("whole_moves", [False, True])
def test_any_start_needs_the_moves_of_the_recursion(whole_moves):
    chance, hanoi = random.Random(0), planfit.Hanoi(whole_moves=whole_moves)
    for pegs in ([chance.randint(1, 3) for _ in range(4)] for _ in range(6)):
        tasks = task_set(hanoi, start="".join(map(str, pegs)))
        assert planfit.task_structure(tasks)["min_steps"][0] == least_moves(pegs, 3) * hanoi.steps_per_move


@pytest.mark.parametrize("text", ["32|1|", "|32|1||", "CB|A|", "AB|C|", "large medium|small|", "[[3,2],[1],[]]", "112"])
def test_notations_of_one_board(text):
    assert planfit.Hanoi().read_boards([text]) == {text: (("disc3", "disc2"), ("disc1",), ())}


def test_clicks_are_scored_in_moves_and_drawn(tmp_path):
    # The fifth click tries to put the large disc on the small one, and the first two put a disc back.
    clicks = "".join(f"p,1,{peg}\n" for peg in [1, 1, 1, 2, 1, 2, 3, 2, 3])
    (tmp_path / "log.csv").write_text(f"subject,trial,peg\n{clicks}")
    study = planfit.import_study("table", tmp_path / "log.csv", puzzle="hanoi", start="21||", goal="||21")
    trial = planfit.score_study(study).trials.iloc[0]
    assert trial[["steps", "moves", "put_backs", "minimum_moves", "solved"]].tolist() == [8, 3, 1, 3, True]
    artist = artist_for(study.tasks, trial["task"])
    drawing = artist.draw(study.replayed.position[5])
    assert drawing["text"].endswith("|disc1|. In the hand: disc2")
    assert [part.text for part in ET.fromstring(drawing["svg"]) if part.text] == ["1", "2"]
    assert artist.labels([study.steps["action"][5]]) == ["put disc2 on right"]


def test_generated_tasks_take_a_log_of_pegs(cli, tmp_path):
    cli("generate", "hanoi", "--discs", "1,2", "--out", tmp_path / "tasks")
    (tmp_path / "log.csv").write_text("subject,trial,task,from,to\np,1,discs-2,a,b\np,1,discs-2,a,c\np,1,discs-2,b,c")
    assert planfit.import_study("table", tmp_path / "log.csv", tasks=tmp_path / "tasks").trials["solved"].all()


def test_another_domain_named_hanoi_is_shown_by_its_atoms():
    domain = "(define (domain hanoi) (:predicates (on ?a ?b)) (:action go :parameters (?a) :effect (on ?a ?a)))"
    problem = "(define (problem p) (:domain hanoi) (:objects d) (:init) (:goal (on d d)))"
    tasks = planfit.TaskSet.from_texts(domain, {"p": problem})
    assert view_of(tasks.problems["p"], tasks.positions.tasks["p"]).goal == {"wanted": ["(on d d)"]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--discs 21", "from 1 to 20"),
        ("--pegs 2", "3 to 9 pegs"),
        ("--start 321|| --goal |231|", "on a smaller one"),
        ("--start 321|| --goal ||21", "the same discs"),
        ("--start tall", "is no board"),
        ("--discs 3 --start 321||", "not both"),
    ],
)
def test_mistakes_are_named(cli, tmp_path, arguments, message):
    run = cli("generate", "hanoi", *arguments.split(), "--out", tmp_path / "tasks")
    assert run.status == 2 and message in run.err and not list(tmp_path.iterdir())
