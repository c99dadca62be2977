"""A measured figure beside its target."""

import math
from dataclasses import dataclass
from typing import SupportsFloat


@dataclass(frozen=True)
class Figure:
    name: str
    value: SupportsFloat
    at_least: float = -math.inf
    at_most: float = math.inf

    @property
    def is_met(self) -> bool:
        return self.at_least <= float(self.value) <= self.at_most

    def __str__(self) -> str:
        bounds = [(">=", self.at_least), ("<=", self.at_most)]
        target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if math.isfinite(bound))
        verdict = "" if self.is_met else "MISSED"
        return f"{self.name:<58}{float(self.value):>9.2f}  {target:<9}{verdict}".rstrip()
