"""Three-vectors that live in registers, and a random stream that lives in the state."""

import math
from typing import NamedTuple

import numpy as np

from tiltyard.core._kernels import small_kernel
from tiltyard.worlds.arena._rules.records import Record


class Vec(NamedTuple):
    x: float
    y: float
    z: float


UP = Vec(0.0, 1.0, 0.0)


@small_kernel
def position(record: Record) -> Vec:
    return Vec(record.x, record.y, record.z)


@small_kernel
def move_to(record: Record, point: Vec) -> None:
    record.x, record.y, record.z = point


@small_kernel
def velocity(body: Record) -> Vec:
    return Vec(body.vx, body.vy, body.vz)


@small_kernel
def along(start: Vec, direction: Vec, amount: float) -> Vec:
    return Vec(
        start.x + direction.x * amount,
        start.y + direction.y * amount,
        start.z + direction.z * amount,
    )


@small_kernel
def minus(a: Vec, b: Vec) -> Vec:
    return Vec(a.x - b.x, a.y - b.y, a.z - b.z)


@small_kernel
def scaled(a: Vec, factor: float) -> Vec:
    return Vec(a.x * factor, a.y * factor, a.z * factor)


@small_kernel
def dot(a: Vec, b: Vec) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@small_kernel
def cross(a: Vec, b: Vec) -> Vec:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@small_kernel
def length(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@small_kernel
def larger(a: float, b: float) -> float:
    """One instruction, where `max` takes care over NaN with several."""
    return a if a > b else b


@small_kernel
def clamp(value: float, low: float, high: float) -> float:
    value = larger(value, low)
    return value if value < high else high


@small_kernel
def turned(a: Vec, cos: float, sin: float) -> Vec:
    """Turn to the right about y, which takes +z toward +x."""
    return Vec(a.x * cos + a.z * sin, a.y, a.z * cos - a.x * sin)


@small_kernel
def splitmix64(bits: np.uint64) -> np.uint64:
    """The output function of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@small_kernel
def uniform(status: Record, low: float, high: float) -> float:
    status.random += np.uint64(0x9E3779B97F4A7C15)
    return low + (high - low) * float(splitmix64(status.random) >> np.uint64(11)) / 2.0**53
