# TEMPORARY
from falsetrust.study.estimate import CostEstimate as CostEstimate
