# TEMPORARY
from falsetrust.study.loading import load_study as load_study
