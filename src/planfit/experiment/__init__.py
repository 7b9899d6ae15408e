"""The two experiments in the browser: settings, store, server, pages and export."""

from importlib.util import find_spec

from planfit.errors import PlanfitError, how_to_install

if _missing := [name for name in ("fastapi", "pydantic", "uvicorn") if find_spec(name) is None]:
    raise PlanfitError(f"Experiments need {', '.join(_missing)}. {how_to_install('experiment')}")
