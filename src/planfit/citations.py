"""The works that a report may cite."""

from typing import NamedTuple


class Citation(NamedTuple):
    sentence: str
    """For the methods paragraph."""
    reference: str


PROACT = Citation(
    "ProAct is the model of Zhang, Liu, Kulic, Carreno-Medrano and Burke (2025), as planfit reads it.",
    "Zhang, C., Liu, Y., Kulic, D., Carreno-Medrano, P., & Burke, M. (2025). Modeling human sequential "
    "decision-making in the Tower of London: Incorporating individual differences and timing-based replanning "
    "inference. Proceedings of the Annual Meeting of the Cognitive Science Society, 47.",
)
TOWER_DATA = Citation(
    "The data are from Zhang, Lipovetzky and Kemp (2023).",
    "Zhang, C., Lipovetzky, N., & Kemp, C. (2023). Comparing AI planning algorithms with humans on the Tower "
    "of London task. Proceedings of the Annual Meeting of the Cognitive Science Society, 45.",
)
BERG = Citation(
    "Tasks' move choices and hierarchies follow Berg, Byrd, McNamara and Case (2010).",
    "Berg, W. K., Byrd, D. L., McNamara, J. P., & Case, K. (2010). Deconstructing the tower: Parameters and "
    "predictors of problem difficulty on the Tower of London task. Brain and Cognition, 72(3), 472-482.",
)
MAZE_SEARCH = Citation(
    "The Maze Search Task and its utility models are from Kryven, Yu, Kleiman-Weiner and Tenenbaum.",
    "Kryven, Yu, Kleiman-Weiner & Tenenbaum. The Maze Search Task. https://github.com/marta-kryven/MST",
)
RESCUE = Citation(
    "The rescue task and its costs of time follow Yuan, Li and Snowdon.",
    "Yuan, J., Li, A., & Snowdon, A. Does human planning follow realistic goal-setting?",
)
SELECTION = Citation(
    "How common each theory is was estimated by random-effects model selection (Rigoux, Stephan, Friston and "
    "Daunizeau, 2014), with each participant's held-out log-likelihood as the evidence.",
    "Rigoux, L., Stephan, K. E., Friston, K. J., & Daunizeau, J. (2014). Bayesian model selection for group "
    "studies - revisited. NeuroImage, 84, 971-985.",
)
