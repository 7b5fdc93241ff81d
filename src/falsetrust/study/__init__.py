"""A study: its settings, its plan, and the pipeline that takes its samples through the stages."""

from falsetrust.study.estimate import CostEstimate as CostEstimate
from falsetrust.study.estimate import stand_in_code as stand_in_code
from falsetrust.study.fitting import fit_run as fit_run
from falsetrust.study.fitting import refit as refit
from falsetrust.study.loading import load_study as load_study
from falsetrust.study.loading import stored_facts as stored_facts
from falsetrust.study.loading import stored_study as stored_study
from falsetrust.study.loading import with_server as with_server
from falsetrust.study.pipeline import Pipeline as Pipeline
from falsetrust.study.pipeline import open_pipeline as open_pipeline
from falsetrust.study.plan import Plan as Plan
from falsetrust.study.plan import audited as audited
from falsetrust.study.plan import make_plan as make_plan
from falsetrust.study.plan import presumed as presumed
from falsetrust.study.plan import solver_settings as solver_settings
from falsetrust.study.plan import suites_of as suites_of
from falsetrust.study.provenance import pin_signals as pin_signals
from falsetrust.study.provenance import pin_variants as pin_variants
from falsetrust.study.provenance import record_cap as record_cap
from falsetrust.study.provenance import record_plan as record_plan
from falsetrust.study.reverify import reverify_run as reverify_run
from falsetrust.study.reverify import warn_of_other_verifiers as warn_of_other_verifiers
from falsetrust.study.settings import Repairs as Repairs
from falsetrust.study.settings import Study as Study
from falsetrust.study.stages import lacking as lacking
from falsetrust.study.stages import subject_of as subject_of
