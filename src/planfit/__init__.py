"""Fit and compare models of how people plan.

The names below load when first used, so that importing planfit is quick.
"""

lazy from planfit.demo import demo_study, run_demo, save_demo_report
lazy from planfit.environments.base import Environment
lazy from planfit.environments.pddl import Budget, TaskSet
lazy from planfit.environments.position import Position
lazy from planfit.errors import PlanfitError, TooLargeError, UnavailableError
lazy from planfit.evaluation.comparison import Comparison, compare
lazy from planfit.evaluation.decision_table import decision_table, group_decisions, scores_by
lazy from planfit.evaluation.diagnosis import Diagnosis, diagnose
lazy from planfit.evaluation.draws import draws
lazy from planfit.evaluation.groups import contrast, correlate
lazy from planfit.evaluation.performance import Performance, score_study
lazy from planfit.evaluation.recovery import Recovery, recover
lazy from planfit.examples import write_examples
lazy from planfit.experiment.export import export_experiment
lazy from planfit.experiment.plugins import write_jspsych_plugins
lazy from planfit.experiment.records import backup_experiment, delete_participant
lazy from planfit.experiment.server import serve_experiment
lazy from planfit.experiment.status import experiment_status, write_approvals
lazy from planfit.experiment.template import init_experiment
lazy from planfit.files import write_texts
lazy from planfit.importers.formats import import_study
lazy from planfit.inference.parameters import Positive, Real, Share
lazy from planfit.models.base import Model
lazy from planfit.models.design import Design
lazy from planfit.models.detector import ReplanningDetector
lazy from planfit.models.ensemble.model import Ensemble
lazy from planfit.models.live import LivePredictor
lazy from planfit.models.proact import ProAct
lazy from planfit.models.profiles import CustomProAct
lazy from planfit.models.registry import MODEL_NAMES, make_model
lazy from planfit.models.replanner.model import Replanner
lazy from planfit.models.saving import load_model, save_model
lazy from planfit.models.theory import Theory
lazy from planfit.pddl.ground import load_task
lazy from planfit.pddl.task import Task
lazy from planfit.pddl.write import domain_text, problem_text, write_tasks
lazy from planfit.planners.interface import Solution
lazy from planfit.planners.registry import get_planner, installed_planners, solve
lazy from planfit.puzzles.berg import berg_board, berg_name, berg_number, berg_tasks
lazy from planfit.puzzles.hanoi import Hanoi, hanoi_tasks
lazy from planfit.puzzles.maze_search import parse_search_maze, search_domain, search_problem
lazy from planfit.puzzles.pegs import write_board
lazy from planfit.puzzles.rescue import RescueMaze, parse_maze, read_maze
lazy from planfit.puzzles.rescue_generator import MazeDesign, generate_mazes, standard_mazes
lazy from planfit.puzzles.rescue_pddl import rescue_domain, rescue_problem, timed_rescue_domain, write_mazes
lazy from planfit.puzzles.sokoban import read_levels, sokoban_domain, sokoban_problems
lazy from planfit.puzzles.tower import Tower, read_board
lazy from planfit.puzzles.tower_sets import TowerTasks, design_tower_tasks
lazy from planfit.puzzles.warehouse import warehouse_domain, warehouse_problems
lazy from planfit.recognition.beliefs import Recognition, recognise
lazy from planfit.recognition.comparison import compare_recognisers
lazy from planfit.recognition.cost_difference import CostDifference
lazy from planfit.recognition.live import LiveRecogniser
lazy from planfit.report.checks import save_diagnosis
lazy from planfit.report.folder import save_comparison
lazy from planfit.report.page import Report, make_report
lazy from planfit.report.recognition_figures import save_recognition_scores
lazy from planfit.report.rescue_folder import save_episode, save_paper_study, save_sweep
lazy from planfit.report.stimuli import save_stimuli
lazy from planfit.report.tower_folder import save_tower_tasks
lazy from planfit.rescue.baseline import RescueBaseline
lazy from planfit.rescue.episodes import Episode, plan_rescue
lazy from planfit.rescue.paper import rerun_rescue_paper
lazy from planfit.rescue.settings import RescueSettings
lazy from planfit.rescue.sweeps import find_disagreements, sweep_rescue
lazy from planfit.rescue.values import RescuePlanner
lazy from planfit.rescue.world import RescueTask, Situation, load_rescue, load_rescues
lazy from planfit.search.graph import StateGraph, inspect
lazy from planfit.search.limits import Limits
lazy from planfit.search.lookahead import Lookahead
lazy from planfit.studies.decisions import Decisions
lazy from planfit.studies.exclusions import exclude
lazy from planfit.studies.loading import load_study, load_tasks, study_of
lazy from planfit.studies.results import save_table, save_tables
lazy from planfit.studies.structure import task_structure
lazy from planfit.studies.study import Study

__all__ = [
    "MODEL_NAMES",
    "Budget",
    "Comparison",
    "CostDifference",
    "CustomProAct",
    "Decisions",
    "Design",
    "Diagnosis",
    "Ensemble",
    "Environment",
    "Episode",
    "Hanoi",
    "Limits",
    "LivePredictor",
    "LiveRecogniser",
    "Lookahead",
    "MazeDesign",
    "Model",
    "Performance",
    "PlanfitError",
    "Position",
    "Positive",
    "ProAct",
    "Real",
    "Recognition",
    "Recovery",
    "Replanner",
    "ReplanningDetector",
    "Report",
    "RescueBaseline",
    "RescueMaze",
    "RescuePlanner",
    "RescueSettings",
    "RescueTask",
    "Share",
    "Situation",
    "Solution",
    "StateGraph",
    "Study",
    "Task",
    "TaskSet",
    "Theory",
    "TooLargeError",
    "Tower",
    "TowerTasks",
    "UnavailableError",
    "backup_experiment",
    "berg_board",
    "berg_name",
    "berg_number",
    "berg_tasks",
    "compare",
    "compare_recognisers",
    "contrast",
    "correlate",
    "decision_table",
    "delete_participant",
    "demo_study",
    "design_tower_tasks",
    "diagnose",
    "domain_text",
    "draws",
    "exclude",
    "experiment_status",
    "export_experiment",
    "find_disagreements",
    "generate_mazes",
    "get_planner",
    "group_decisions",
    "hanoi_tasks",
    "import_study",
    "init_experiment",
    "inspect",
    "installed_planners",
    "load_model",
    "load_rescue",
    "load_rescues",
    "load_study",
    "load_task",
    "load_tasks",
    "make_model",
    "make_report",
    "parse_maze",
    "parse_search_maze",
    "plan_rescue",
    "problem_text",
    "read_board",
    "read_levels",
    "read_maze",
    "recognise",
    "recover",
    "rerun_rescue_paper",
    "rescue_domain",
    "rescue_problem",
    "run_demo",
    "save_comparison",
    "save_demo_report",
    "save_diagnosis",
    "save_episode",
    "save_model",
    "save_paper_study",
    "save_recognition_scores",
    "save_stimuli",
    "save_sweep",
    "save_table",
    "save_tables",
    "save_tower_tasks",
    "score_study",
    "scores_by",
    "search_domain",
    "search_problem",
    "serve_experiment",
    "sokoban_domain",
    "sokoban_problems",
    "solve",
    "standard_mazes",
    "study_of",
    "sweep_rescue",
    "task_structure",
    "timed_rescue_domain",
    "warehouse_domain",
    "warehouse_problems",
    "write_approvals",
    "write_board",
    "write_examples",
    "write_jspsych_plugins",
    "write_mazes",
    "write_tasks",
    "write_texts",
]
