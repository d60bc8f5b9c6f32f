"""What every service is given to run with."""

from dataclasses import dataclass, field

from .bus import Bus
from .clock import Clock, system_clock
from .metrics import Metrics
from .settings import Settings


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    bus: Bus
    metrics: Metrics = field(default_factory=Metrics)
    clock: Clock = system_clock
