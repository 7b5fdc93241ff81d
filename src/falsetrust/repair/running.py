# TEMPORARY
from falsetrust.runs import estimate_repair as estimate_repair
from falsetrust.runs import repair_run as repair_run
