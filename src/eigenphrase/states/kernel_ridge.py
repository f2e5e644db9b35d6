"""Kernel ridge regression, solved once for every target and every amount of noise."""

from dataclasses import dataclass

import numpy as np

from eigenphrase.arrays import Indices, Matrix, Vector


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """The kernel between the examples, as `features @ features.T`, with orthogonal columns."""

    features: Matrix
    """(n, r)"""
    eigenvalues: Vector
    """(r,): each column's squared length."""
    to_landmarks: Matrix
    """(m, r): from the columns' coefficients to the landmarks'."""

    @classmethod
    def nystrom(cls, kernel: Matrix, landmarks: Indices) -> "KernelRidge":
        """From the (n, m) `kernel` to the examples in `landmarks`. It is exact if those are all of them."""
        values, axes = np.linalg.eigh(kernel[landmarks].astype(float))
        kept = values > values[-1] * 2 * np.finfo(kernel.dtype).eps
        whitening = axes[:, kept] / np.sqrt(values[kept])
        if len(landmarks) == len(kernel):
            return cls(axes[:, kept] * np.sqrt(values[kept]), values[kept], whitening)
        features = kernel @ whitening.astype(kernel.dtype)
        eigenvalues, turn = np.linalg.eigh((features.T @ features).astype(float))
        return cls(features @ turn.astype(kernel.dtype), np.maximum(eigenvalues, 0), whitening @ turn)

    def project(self, targets: Matrix) -> Matrix:
        """(r, k): (n, k) `targets` times each column."""
        return self.features.T @ targets.astype(self.features.dtype)

    def dual_coefficients(self, targets: Matrix, noise: float) -> Matrix:
        """(m, k): the regression is the kernel to the landmarks times this."""
        return self.to_landmarks @ self._coefficients(targets, noise)

    def errors(self, targets: Matrix, noise: float) -> Matrix:
        """What the regression leaves of `targets`, which is (K + noise·I)⁻¹ `targets` times the noise."""
        return targets - self.features @ self._coefficients(targets, noise).astype(self.features.dtype)

    def held_out_errors(self, targets: Matrix, noise: float, folds: Indices) -> Matrix:
        """`errors` as they would be had each row's fold been left out, with no refit; NaN for fold -1."""
        errors, held_out = self.errors(targets, noise), np.full(targets.shape, np.nan)
        damping = ((self.eigenvalues + noise) ** -0.5).astype(self.features.dtype)
        for fold in range(folds.max() + 1):
            rows = np.flatnonzero(folds == fold)
            damped = self.features[rows] * damping
            held_out[rows] = np.linalg.solve(np.eye(len(rows)) - damped @ damped.T, errors[rows])
        return held_out

    def _coefficients(self, targets: Matrix, noise: float) -> Matrix:
        return self.project(targets) / (self.eigenvalues + noise)[:, None]
