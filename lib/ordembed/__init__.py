"""Ordinal embedding: maps and dissimilarities from answers like "a is closer to b than to c"."""

from ordembed.comparisons import Comparisons
from ordembed.diagnostics.bootstrap import bootstrap_regions
from ordembed.diagnostics.ceiling import noise_ceiling
from ordembed.diagnostics.dimension import choose_dimension
from ordembed.dissimilarity import DRankingVM, FeatureEmbedding, Hyperkernel
from ordembed.embedding.gnmds import GNMDS
from ordembed.embedding.ordinal import OrdinalEmbedding
from ordembed.experiments.store import load_trials
from ordembed.queries.collect import collect
from ordembed.queries.information_gain import next_questions
from ordembed.queries.survey import Survey
from ordembed.readers import read_comparisons
from ordembed.theory import count_cells, query_lower_bound

__version__ = "0.1.0"

__all__ = [
    "GNMDS",
    "Comparisons",
    "DRankingVM",
    "FeatureEmbedding",
    "Hyperkernel",
    "OrdinalEmbedding",
    "Survey",
    "bootstrap_regions",
    "choose_dimension",
    "collect",
    "count_cells",
    "load_trials",
    "next_questions",
    "noise_ceiling",
    "query_lower_bound",
    "read_comparisons",
]
