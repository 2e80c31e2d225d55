"""Samplers whose behaviour is known, for other processes to import."""

import os
import signal
import time
from pathlib import Path

import dimod
import numpy as np

from samplers.support.clock import compiling


class Coin(dimod.Sampler):
    """Draws all ones with a known chance, and else all zeros. It lies about its energies."""

    parameters = property(lambda _: {"seed": []})
    properties = None

    def __init__(self, chance=0.3, fault=None, log=None, pause=0.0):
        self.chance, self.fault, self.log, self.pause = chance, fault, log, pause

    def sample(self, bqm, seed=None):
        print("a sampler's chatter")
        if self.log:
            with open(self.log, "a") as file:
                file.write(f"{seed}\n")
        time.sleep(1e6 if self.fault == "hang" else self.pause)
        if self.fault == "prepare":
            with compiling():
                time.sleep(1)
        if self.fault == "raise":
            raise RuntimeError("<b>$broken$</b>")
        if self.fault == "abort":
            os.abort()
        if self.fault in ("self", "worker") and len(Path(self.log).read_text().split()) == 3:
            os.kill(os.getpid() if self.fault == "self" else os.getppid(), signal.SIGKILL)
        value = int(np.random.default_rng(seed).random() < self.chance)
        return dimod.SampleSet.from_samples(dict.fromkeys(bqm.variables, value), bqm.vartype, energy=-1e9)


class Traveller(Coin):
    """Notes each process that unpickles it."""

    def __setstate__(self, state):
        vars(self).update(state, log=None)
        with open(state["log"], "a") as file:
            file.write(f"{os.getpid()}\n")


class Signaller(dimod.RandomSampler):
    """Sends its own process a signal during one of its calls."""

    def __init__(self, ending, at):
        super().__init__()
        self.ending, self.calls_left = ending, at

    def sample(self, bqm, **options):
        self.calls_left -= 1
        if not self.calls_left:
            os.kill(os.getpid(), self.ending)
            time.sleep(10)
        return super().sample(bqm, **options)
