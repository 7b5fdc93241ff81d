"""A study: its settings, its plan, and the pipeline that takes its samples through the stages."""

from falsetrust.study.estimate import CostEstimate, stand_in_code
from falsetrust.study.fitting import fit_run, refit
from falsetrust.study.loading import load_study, stored_facts, stored_study, with_server
from falsetrust.study.pipeline import Pipeline, open_pipeline
from falsetrust.study.plan import Plan, audited, make_plan, solver_settings, suites_of
from falsetrust.study.provenance import pin_signals, pin_variants, record_cap, record_plan
from falsetrust.study.reverify import reverify_run, warn_of_other_verifiers
from falsetrust.study.settings import Repairs, Study
from falsetrust.study.stages import lacking, subject_of

__all__ = [
    "CostEstimate",
    "Pipeline",
    "Plan",
    "Repairs",
    "Study",
    "audited",
    "fit_run",
    "lacking",
    "load_study",
    "make_plan",
    "open_pipeline",
    "pin_signals",
    "pin_variants",
    "record_cap",
    "record_plan",
    "refit",
    "reverify_run",
    "solver_settings",
    "stand_in_code",
    "stored_facts",
    "stored_study",
    "subject_of",
    "suites_of",
    "warn_of_other_verifiers",
    "with_server",
]
