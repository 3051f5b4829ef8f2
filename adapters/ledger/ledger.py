"""The one object that users, the command and the service all call."""

from rating_ledger.adapters.ledger.audit import LedgerAudit
from rating_ledger.adapters.ledger.importing import LedgerImports
from rating_ledger.adapters.ledger.integrity import LedgerIntegrity
from rating_ledger.adapters.ledger.pairing import LedgerPairing
from rating_ledger.adapters.ledger.rulings import LedgerRulings
from rating_ledger.adapters.ledger.tokens import LedgerTokens
from rating_ledger.adapters.ledger.trials import LedgerTrials


class Ledger(LedgerRulings, LedgerImports, LedgerAudit, LedgerTrials, LedgerIntegrity, LedgerPairing, LedgerTokens):
    """A rating ledger. Get one from `Ledger.open`; threads may share it, and processes may share its database.

    It keeps no ratings in memory: every call reads what is committed, in one transaction of its own.
    """
