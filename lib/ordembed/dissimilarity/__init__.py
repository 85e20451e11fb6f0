"""Dissimilarities (F2) and maps (F3) learned from features and order: Ouyang and Gray (2008)."""

from ordembed.dissimilarity.hyperkernels import Hyperkernel
from ordembed.dissimilarity.machine import DRankingVM
from ordembed.dissimilarity.mapping import FeatureEmbedding

__all__ = ["DRankingVM", "FeatureEmbedding", "Hyperkernel"]
