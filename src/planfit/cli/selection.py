"""Prints which theories are common."""

import planfit
from planfit.cli.output import print_table

_COLUMNS = {
    "theory": "{name}",
    "likeliest for": "{participants:,}",
    "frequency": "{frequency:.1%}",
    "95% interval": "{frequency_low:.1%} to {frequency_high:.1%}",
    "P(commonest)": "{protected_exceedance:.3f}",
}


def print_selection(comparison: planfit.Comparison) -> None:
    if (selection := comparison.selection) and (people := len(selection.participants)) > 1:
        print_table(
            f"\nWhich theory suits each of {people:,} participants. P is the protected exceedance probability.",
            list(_COLUMNS),
            [[cell.format(**row) for cell in _COLUMNS.values()] for row in selection.theories.to_dict("records")],
        )
