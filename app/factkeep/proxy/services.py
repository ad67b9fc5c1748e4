"""The long-lived parts that requests share."""

from dataclasses import dataclass, field

from factkeep.evidence.caches import Memo
from factkeep.inference.fair_queue import FairQueue
from factkeep.inference.judge import Judges
from factkeep.metrics import Metrics
from factkeep.proxy import aside
from factkeep.proxy.auth.authenticate import Authenticator
from factkeep.proxy.auth.identity import Conversations
from factkeep.proxy.follow_ups.follow_up import FollowUps
from factkeep.proxy.memory.learner import Memory
from factkeep.proxy.recall.selection import Recall
from factkeep.proxy.upstream import Upstream
from factkeep.proxy.workers.backlog import Backlog
from factkeep.proxy.workers.rival_search import RivalSearch
from factkeep.proxy.workers.webhook import Webhook
from factkeep.settings import Settings
from factkeep.store.access.directory import Directory
from factkeep.store.store import Store
from factkeep.verifier.checker import Checker


@dataclass
class Services:
    settings: Settings
    store: Store
    upstream: Upstream
    model: Checker
    conversations: Conversations
    memory: Memory
    metrics: Metrics = field(default_factory=Metrics)
    recall: Recall = field(default_factory=Recall)
    follow_ups: FollowUps = field(default_factory=FollowUps)
    backlog: Backlog = field(default_factory=Backlog)

    def __post_init__(self) -> None:
        self.memo = Memo(self.settings.memo_chars)
        self.threads = FairQueue(aside.THREADS, "rules")
        self.directory = Directory(self.store.database, self.settings)
        has_judge = self.settings.judge or self.settings.judge_url
        self.judges = Judges(self.settings, self.metrics) if has_judge else None
        self.webhook = Webhook(self.settings)
        self.rivals = RivalSearch(self.store, self.model)
        self.authenticator = Authenticator(self.directory, self.settings)
