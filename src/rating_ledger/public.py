"""The names that `rating_ledger` offers."""

from rating_ledger.adapters.files.columns import columns
from rating_ledger.adapters.files.options import RatingsOptions, ReadOptions
from rating_ledger.adapters.files.rules import Rules
from rating_ledger.adapters.ledger.effects import Effect
from rating_ledger.adapters.ledger.feed import Changes, StandingChange
from rating_ledger.adapters.ledger.import_check import ImportReport, RowsRefused
from rating_ledger.adapters.ledger.integrity import Checkpoint, Verification
from rating_ledger.adapters.ledger.ledger import Ledger
from rating_ledger.adapters.ledger.pairing import Pairings
from rating_ledger.adapters.ledger.seasons import SeasonTable
from rating_ledger.adapters.ledger.trials import Sweep
from rating_ledger.adapters.store.mapper import LedgerMapper
from rating_ledger.adapters.work import Work
from rating_ledger.domain.errors import BadInput, Conflict, LedgerError, NotFound, StalePreview, StoreError
from rating_ledger.domain.events import (
    DecayTick,
    Event,
    EventRetracted,
    FlagDismissed,
    MatchCorrected,
    MatchFinished,
    MatchReinstated,
    MatchVoided,
    PlayerBanned,
    PlayersForgotten,
    PlayersMerged,
    PlayerUnbanned,
    RatingAdjusted,
    RatingImported,
    Recorded,
    RulesChanged,
    SeasonEnded,
    SeasonScheduled,
    parse_event,
)
from rating_ledger.domain.matchmaking import Waiting
from rating_ledger.domain.sides import Side
from rating_ledger.projections.views.boards import Leaderboard, Profile
from rating_ledger.projections.views.calculator import calculate
from rating_ledger.projections.views.comparison import WhatIf
from rating_ledger.projections.views.explanation import Explanation
from rating_ledger.projections.views.flags import Flag
from rating_ledger.projections.views.prediction import Prediction
from rating_ledger.projections.views.receipts import Receipt
from rating_ledger.projections.views.standings import Change, Standing
from rating_ledger.projections.views.statement import Statement
from rating_ledger.projections.views.suspects import Suspect
from rating_ledger.projections.views.world import World

__all__ = [
    "BadInput",
    "Change",
    "Changes",
    "Checkpoint",
    "Conflict",
    "DecayTick",
    "Effect",
    "Event",
    "EventRetracted",
    "Explanation",
    "Flag",
    "FlagDismissed",
    "ImportReport",
    "Leaderboard",
    "Ledger",
    "LedgerError",
    "LedgerMapper",
    "MatchCorrected",
    "MatchFinished",
    "MatchReinstated",
    "MatchVoided",
    "NotFound",
    "Pairings",
    "PlayerBanned",
    "PlayerUnbanned",
    "PlayersForgotten",
    "PlayersMerged",
    "Prediction",
    "Profile",
    "RatingAdjusted",
    "RatingImported",
    "RatingsOptions",
    "ReadOptions",
    "Receipt",
    "Recorded",
    "RowsRefused",
    "Rules",
    "RulesChanged",
    "SeasonEnded",
    "SeasonScheduled",
    "SeasonTable",
    "Side",
    "StalePreview",
    "Standing",
    "StandingChange",
    "Statement",
    "StoreError",
    "Suspect",
    "Sweep",
    "Verification",
    "Waiting",
    "WhatIf",
    "Work",
    "World",
    "calculate",
    "columns",
    "parse_event",
]
