# TEMPORARY
from falsetrust.export import export_run as export_run
from falsetrust.export import load_run as load_run
