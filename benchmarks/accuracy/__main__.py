"""`python -m benchmarks.accuracy DATA`: prints the tables of docs/accuracy.md."""

from benchmarks.accuracy.suites import SUITES
from benchmarks.tables import print_suites

if __name__ == "__main__":
    print_suites("benchmarks.accuracy", SUITES)
