"""A researcher's own theory."""

import planfit


class Stubborn(planfit.Theory):
    parameters = {"care": planfit.Positive(1.0), "undo": planfit.Real(0.0)}  # noqa: RUF012

    def utility(self, decisions, care, undo):
        return care * decisions.optimal()[0] + undo * decisions.is_undo
