"""Seeded draws of single values, several times quicker than numpy's."""

import cmath
import math
import random


class Chance(random.Random):
    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def offset(self, deviation: float) -> complex:
        return complex(self.gauss(0, deviation), self.gauss(0, deviation))

    def turn(self, limit_degrees: float = 180) -> complex:
        return cmath.rect(1, math.radians(self.uniform(-limit_degrees, limit_degrees)))
