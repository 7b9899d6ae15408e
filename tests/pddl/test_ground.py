import pytest
from fast_downward.translate import build_model

import planfit
from planfit.errors import PlanfitError, TooLargeError
from planfit.pddl import size
from planfit.pddl.ground import ground_tasks
from planfit.pddl.syntax import Source
from planfit.search.packing import Packing
from planfit.search.space import StateSpace

DOMAIN = """; Lampes à l'étage, d'après Zoë
(define (domain lamps)
  (:types lamp - device)
  (:predicates (on ?l - lamp) (wired ?l - lamp))
  (:functions (total-cost) (price ?l - lamp) - number)
  (:action switch :parameters (?l - lamp)
    :precondition (wired ?l)
    :effect (and (on ?l) (increase (total-cost) (price ?l)))))
"""
PROBLEM = """(define (problem two) (:domain lamps)
  (:objects a b - lamp) ; café
  (:init (wired a) (wired b) (= (price a) 2) (= (price b) 3))
  (:goal (and (on a) (on b)))
  (:metric minimize (total-cost)))
"""
BOTH_LAMPS = (4, 8, 5)  # each lamp is on or off, both switches always work, and the plan costs 2 + 3
PRECONDITION = ":precondition (wired ?l)"


def ground(domain=DOMAIN, problem=PROBLEM):
    return ground_tasks(Source("domain.pddl", domain), {"task": Source("problem.pddl", problem)})["task"]


def edited(old, new):
    assert (DOMAIN + PROBLEM).count(old) == 1
    return ground(DOMAIN.replace(old, new), PROBLEM.replace(old, new))


def first_options(task):
    space = StateSpace(Packing(task.grounding))
    return list(space.successors(space.add(task.initial)))


@pytest.fixture
def case(root):
    folder = root / "tests/pddl/cases"
    return lambda name: planfit.load_task(folder / name / "domain.pddl", folder / name / "problem.pddl")


@pytest.mark.parametrize(
    ("name", "states", "cost"),
    [
        ("byte-order-mark", 2, 1),
        ("nested-and", 2, 1),
        ("conditional-toggle", 2, 1),
        ("useless-actions", 4, 1),
        ("unreachable-goal", 2, None),
        ("fractional-cost", 2, 1.5),
        ("numeric-fluents", 3, 1),
    ],
)
def test_case_has_its_states_and_cost(case, name, states, cost):
    found = planfit.inspect(case(name))
    assert (found.states, found.optimal_cost) == (states, cost)


@pytest.mark.parametrize(("name", "count"), [("useless-actions", 4), ("or-precondition", 1), ("either-parameter", 2)])
def test_case_has_each_option_once(case, name, count):
    task = case(name)
    space = StateSpace(Packing(task.grounding))
    assert len(space.successors(space.add(task.initial))) == space.edge_count == count
    assert planfit.inspect(task).optimal_cost == 1


@pytest.mark.parametrize(
    ("name", "expected"),
    [("numeric-puzzle", (16, 58, 6)), ("object-in-domain", (3, 5, 2)), ("type-named-number", (12, 24, 3))],
)
def test_puzzles_as_people_write_them(case, name, expected):
    assert planfit.inspect(case(name)) == expected


def test_costs_without_a_metric_are_unused_and_noted(case, caplog):
    assert planfit.inspect(case("cost-without-metric")).optimal_cost == 1
    assert "unused" in caplog.text


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("misspelt-object-type", "problem.pddl, line 1: .*'ss'"),
        ("misspelt-parameter-type", "domain.pddl, line 1: .*'ss'"),
        ("misspelt-predicate", "domain.pddl, line 1: .*'aa'"),
        ("missing-parenthesis", "domain.pddl, line 1: .*not closed"),
    ],
)
def test_case_is_refused(case, name, message):
    with pytest.raises(PlanfitError, match=message):
        case(name)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    for name, text in {"domain": DOMAIN, "problem": PROBLEM}.items():
        (tmp_path / name).write_text(text, encoding=encoding, newline=newline)
    assert planfit.inspect(planfit.load_task(tmp_path / "domain", tmp_path / "problem")) == BOTH_LAMPS


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(:types", "(:requirements :durative-actions :fluents :unheard-of) (:types"),
        ("lamp - device", "lamp -device device - thing object"),
        ("- number", "-number"),
        ("- number", "- int"),
        ("(price ?l - lamp)", "(price ?l - (either lamp device))"),
        ("(?l - lamp)", "(?L - DEVICE)"),
        ("(wired ?l - lamp))", "(wired ?l - lamp) (in ?x ?x) (on ?l - lamp))"),
        ("(price a) 2", "(price a) 2.0"),
        ("(:objects a b - lamp)", "(:objects a - lamp) (:objects\u00a0b a - lamp)"),
        ("(and (on a) (on b))", "(forall (?x - (either lamp device)) (on ?x))"),
        (PRECONDITION, ""),
        (PRECONDITION, ":precondition (and () (exists (?x) ()))"),
        (PRECONDITION, ":precondition " + "(not " * 90 + "(wired ?l)" + ")" * 90),
    ],
)
def test_pddl_as_people_write_it(old, new):
    assert planfit.inspect(edited(old, new)) == BOTH_LAMPS


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (PRECONDITION, ":precondition (wird ?l)", "domain.pddl, line 7: .*'wird'. Did you mean 'wired'"),
        (PRECONDITION, ":precondition (wired ?x)", r"domain.pddl, line 7: .*'\?x'"),
        (PRECONDITION, ":precondition (forall (?x) (wired ?x ?x))", r"line 7: .*'\(wired \?x \?x\)'"),
        (PRECONDITION, ":precondition ((wired ?l) (on ?l))", "line 7: .*two parentheses"),
        (PRECONDITION, ":precondition (wired ?l) (on ?l)", r"line 6: .*\(and \.\.\.\)"),
        (PRECONDITION, ":preconditions (wired ?l)", "line 7: .*':preconditions'"),
        ("(?l - lamp)", "(l - lamp)", "line 6: 'l' should be a variable"),
        ("(?l - lamp)", "(?l ?l - lamp)", r"line 6: .*declares \?l twice"),
        ("(and (on ?l)", "(or (on ?l)", "line 8: Misplaced keyword: 'or'"),
        ("(and (on ?l)", "(and (= ?l ?l)", "line 6: '=' is derived or built in"),
        ("(price ?l)))", "(prize ?l)))", "line 8: unknown function 'prize'"),
        ("(price ?l)))", "(price ?x)))", r"line 8: Undefined variable: '\?x'"),
        ("(price ?l)))", "5000000))", "domain.pddl: .*limit of 1,000,000"),
        ("(?l - lamp)", "(?l - number)", "line 6: unknown type 'number'. Variables stand for objects"),
        (PRECONDITION, ":precondition (wired bb)", "domain.pddl, line 7: 'bb' is neither .* problem.pddl. .* 'b'"),
        ("(wired ?l - lamp))", "(wired ?l - lamp) (on))", "line 4: two predicates are named 'on'"),
        ("(:action", "(:derived (on ?l) (wired ?l)) (:action", "domain.pddl, line 6: 'on' is derived"),
        ("(:action", "(:derived (wired ?l) (on ?l)) (:action", "problem.pddl, line 3: 'wired' is derived"),
        ("(:action", "(:derived (wired) (and)) (:action", "domain.pddl, line 6: 'wired' is declared with 1"),
        ("(:functions", "(:predicates (z)) (:derived (z) (not (z))) (:functions", "line 5: .*'z' .*own negation"),
        ("(price a)", "(prize a)", "problem.pddl, line 3: unknown function 'prize'"),
        ("(wired a)", "(wired c)", "problem.pddl, line 3: .*'c'"),
        ("a b - lamp", "a b", "problem.pddl, line 3: .*'a' has type object"),
        ("a b - lamp", "a b - (either lamp device)", "problem.pddl, line 2: .*one type"),
        ("(:domain lamps)", "(:domain lights)", "problem.pddl, line 1: .*lights"),
        ("(on b)))", "(on b))))", "problem.pddl, line 5: the definition ended on line 4"),
        ("(wired b)", "(wired b", "problem.pddl, line 3: this parenthesis is not closed"),
    ],
)
def test_an_error_names_the_file_the_line_and_the_word(old, new, message):
    with pytest.raises(PlanfitError, match=message):
        edited(old, new)


@pytest.mark.parametrize(
    ("old", "new", "feature"),
    [
        ("(:action", "(:durative-action", "durative actions"),
        ("(wired a)", "(at 10 (wired a))", "timed initial literals"),
        ("(and (on ?l)", "(and (on ?l) (assign (price ?l) 0)", "action costs that depend on the state"),
        (
            "(and (on ?l)",
            "(and (on ?l) (when (on ?l) (increase (total-cost) 1))",
            "action costs that depend on the state",
        ),
        ("(and (on ?l)", "(and (probabilistic 0.5 (on ?l))", "probabilistic effects"),
        ("- number", "- lamp", "object fluents"),
        ("(price a) 2", "(price a) -2", "negative action costs"),
        ("(on b)", "(preference nice (on b))", "preferences"),
        ("minimize", "maximize", "negative action costs"),
        ("minimize (total-cost)", "minimize (* (total-cost) (total-cost))", "a metric other than"),
    ],
)
def test_a_refusal_names_the_feature(old, new, feature):
    with pytest.raises(PlanfitError, match=rf"\.pddl, line \d: planfit does not support {feature}"):
        edited(old, new)


def test_swapped_files():
    with pytest.raises(PlanfitError, match="Is this the domain file"):
        ground(PROBLEM, DOMAIN)


def test_deep_nesting():
    with pytest.raises(TooLargeError, match="line 7: parentheses nest deeper"):
        edited(PRECONDITION, ":precondition " + "(and " * 10_000 + ")" * 10_000)


MANY = " ".join(f"?v{number}" for number in range(40))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(?l - lamp)", f"(?l {MANY} - lamp)"),
        ("(and (on ?l)", f"(and (forall ({MANY}) (not (on ?v0)))"),
        ("(on b)", f"(forall ({MANY}) (on ?v0))"),
    ],
    ids=["parameters", "effect", "goal"],
)
def test_a_huge_grounding_is_refused(old, new, monkeypatch):
    monkeypatch.setattr(size, "MAX_GROUND_FACTS", 10_000)
    with pytest.raises(TooLargeError, match=r"problem\.pddl: grounding passes the limit of 10,000"):
        edited(old, new)


@pytest.mark.parametrize("needs", ["", "(near ?a ?b) (near ?b ?c) (near ?c ?d)"], ids=["product", "join"])
def test_a_huge_grounding_is_foreseen(needs, monkeypatch):
    sizes, check = [], size.check_size
    monkeypatch.setattr(size, "check_size", lambda count: (sizes.append(count), check(count)))
    names = [f"o{number}" for number in range(60)]
    domain = f"""(define (domain d) (:predicates (near ?x ?y) (done))
      (:action go :parameters (?a ?b ?c ?d) :precondition (and {needs}) :effect (done)))"""
    near = " ".join(f"(near {x} {y})" for x in names for y in names)
    with pytest.raises(TooLargeError, match="limit of 1,000,000"):
        ground(domain, f"(define (problem p) (:domain d) (:objects {' '.join(names)}) (:init {near}) (:goal (done)))")
    assert sizes[-2] < 200_000  # facts made before the refusal


def test_effects_are_foreseen_and_a_grounding_at_the_limit_is_not_refused(monkeypatch):
    sizes, check = [], size.check_size
    monkeypatch.setattr(size, "check_size", lambda count: (sizes.append(count), check(count)))
    monkeypatch.setattr(size, "_FIRST_FORECAST", 50)
    domain = """(define (domain d) (:predicates (link ?a ?b ?c))
      (:action join :parameters (?a ?b ?c) :effect (link ?a ?b ?c)))"""
    problem = f"(define (problem p) (:domain d) (:objects {' '.join('abcdefghij')}) (:init) (:goal (link a a a)))"
    models, compute = [], build_model.compute_model
    monkeypatch.setattr(build_model, "compute_model", lambda program: models.append(compute(program)) or models[-1])
    ground(domain, problem)
    monkeypatch.setattr(size, "MAX_GROUND_FACTS", len(models[0]))
    ground(domain, problem)
    monkeypatch.setattr(size, "MAX_GROUND_FACTS", 1999)  # 1,000 actions, and a fact for each
    with pytest.raises(TooLargeError):
        ground(domain, problem)
    assert sizes[-2] < 100


def test_exists_under_forall_does_not_multiply():
    domain = """(define (domain d) (:predicates (near ?x ?y) (lit ?x) (bright ?x) (all-bright))
      (:derived (bright ?x) (lit ?x))
      (:derived (all-bright) (forall (?x) (exists (?y) (and (near ?x ?y) (bright ?y)))))
      (:action light :parameters (?x) :effect (lit ?x)))"""
    near = " ".join(f"(near {x} {y})" for x in "abcdefgh" for y in "abcdefgh" if x != y)
    problem = f"(define (problem p) (:domain d) (:objects a b c d e f g h) (:init {near}) (:goal (all-bright)))"
    assert planfit.inspect(ground(domain, problem)) == (2**8, 8 * 2**8, 2)


def test_the_costs_of_one_action_add_up():
    assert edited("(price ?l)))", "2) (increase (total-cost) 5))").grounding.costs == (7, 7)


def test_an_action_whose_cost_has_no_value_is_not_legal():
    assert first_options(edited("(= (price a) 2)", "")) == ["(switch b)"]


def test_a_quantifier_does_not_capture_a_parameter():
    # ?x1 is what the translator renames a second ?x to.
    domain = """(define (domain d) (:predicates (p ?x) (q ?x ?y) (done))
      (:action go :parameters (?x1)
        :precondition (and (exists (?x) (p ?x)) (exists (?x) (q ?x ?x1))) :effect (done)))"""
    problem = "(define (problem p) (:domain d) (:objects a b) (:init (p a) (q a b)) (:goal (done)))"
    assert first_options(ground(domain, problem)) == ["(go b)"]


def test_problems_share_a_grounding_only_with_the_same_static_facts():
    texts = {
        "plain": PROBLEM,
        "lit": PROBLEM.replace("(:init", "(:init (on a)"),
        "cut": PROBLEM.replace("(wired a)", ""),
    }
    tasks = ground_tasks(Source("domain", DOMAIN), {name: Source(name, text) for name, text in texts.items()})
    assert tasks["plain"].grounding is tasks["lit"].grounding is not tasks["cut"].grounding
    assert [planfit.inspect(task).optimal_cost for task in tasks.values()] == [5, 3, None]
