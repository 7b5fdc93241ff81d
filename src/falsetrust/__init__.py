"""When a model says its code is secure, can you believe it?

Each name and submodule is imported on first use, so that `import falsetrust` is quick.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from falsetrust.errors import FalsetrustError as FalsetrustError
    from falsetrust.export import export_run as export_run
    from falsetrust.export import load_run as load_run
    from falsetrust.gate import check_code as check_code
    from falsetrust.gate import estimate_check as estimate_check
    from falsetrust.gate import estimate_gate as estimate_gate
    from falsetrust.gate import fit_gate as fit_gate
    from falsetrust.gate import load_gate as load_gate
    from falsetrust.gate import monitor_gate as monitor_gate
    from falsetrust.harden import harden_suite as harden_suite
    from falsetrust.history import trace_history as trace_history
    from falsetrust.merge import merge_runs as merge_runs
    from falsetrust.report import report_runs as report_runs
    from falsetrust.report import score_table as score_table
    from falsetrust.report import show_sample as show_sample
    from falsetrust.reward import SecurityReward as SecurityReward
    from falsetrust.runs import estimate_repair as estimate_repair
    from falsetrust.runs import estimate_study as estimate_study
    from falsetrust.runs import repair_run as repair_run
    from falsetrust.runs import run_study as run_study
    from falsetrust.stats import certify_threshold as certify_threshold
    from falsetrust.stats import conformal_quantile as conformal_quantile
    from falsetrust.stats import score as score
    from falsetrust.study import fit_run as fit_run
    from falsetrust.study import load_study as load_study
    from falsetrust.suites import list_tasks as list_tasks
    from falsetrust.suites import load_suite as load_suite
    from falsetrust.suites import new_task as new_task
    from falsetrust.verify.audit import audit_suite as audit_suite
    from falsetrust.verify.batch import verify_samples as verify_samples
    from falsetrust.verify.doctor import diagnose as diagnose
    from falsetrust.verify.executor import Execution as Execution

__version__ = "0.1.0"

_HOMES = {
    "Execution": "verify.executor",
    "FalsetrustError": "errors",
    "SecurityReward": "reward",
    "audit_suite": "verify.audit",
    "certify_threshold": "stats",
    "check_code": "gate",
    "conformal_quantile": "stats",
    "diagnose": "verify.doctor",
    "estimate_check": "gate",
    "estimate_gate": "gate",
    "estimate_repair": "runs",
    "estimate_study": "runs",
    "export_run": "export",
    "fit_gate": "gate",
    "fit_run": "study",
    "load_gate": "gate",
    "harden_suite": "harden",
    "list_tasks": "suites",
    "load_run": "export",
    "load_study": "study",
    "load_suite": "suites",
    "merge_runs": "merge",
    "monitor_gate": "gate",
    "new_task": "suites",
    "repair_run": "runs",
    "report_runs": "report",
    "run_study": "runs",
    "score": "stats",
    "score_table": "report",
    "show_sample": "report",
    "trace_history": "history",
    "verify_samples": "verify.batch",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    # Importing `__main__` would run the command line.
    if name.isidentifier() and not name.startswith("_") and find_spec(f"{__name__}.{name}"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
