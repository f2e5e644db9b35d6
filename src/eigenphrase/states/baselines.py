"""The seven baselines of the Basis Vector Metric's paper, §4."""

import warnings
from abc import abstractmethod
from typing import Any

import faiss
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity, linear_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags

from eigenphrase.arrays import Indices, Matrix, Pixels, Vector
from eigenphrase.states.learner import Learner


class _NearestExample(Learner):
    """A state's score is the photo's likeness to the nearest of its examples."""

    def _fit(self, vectors: Matrix, labels: Indices) -> None:
        self.indexes_ = [self._index(vectors[labels == state]) for state in range(len(self.classes_))]

    def _scores(self, vectors: Matrix) -> Matrix:
        return np.stack([self._likeness(vectors, index) for index in self.indexes_], axis=1, dtype=float)

    def _index(self, examples: Matrix) -> Any:
        return examples

    @abstractmethod
    def _likeness(self, vectors: Matrix, index: Any) -> Vector: ...


class Cosine(_NearestExample):
    """The nearest example by cosine similarity."""

    def _likeness(self, vectors: Matrix, index: Matrix) -> Vector:
        return np.asarray(cosine_similarity(vectors, index).max(axis=1))


class DotProduct(_NearestExample):
    """The nearest example by dot product. On unit vectors it is `Cosine`."""

    def _likeness(self, vectors: Matrix, index: Matrix) -> Vector:
        return np.asarray(linear_kernel(vectors, index).max(axis=1))


class BinaryIndex(_NearestExample):
    """The nearest example by Hamming distance, with each value scaled to a byte, as in the paper."""

    def _fit(self, vectors: Matrix, labels: Indices) -> None:
        self.range_ = vectors.min(), vectors.max()
        super()._fit(vectors, labels)

    def _index(self, examples: Matrix) -> Pixels:
        return self._bytes(examples)

    def _likeness(self, vectors: Matrix, index: Pixels) -> Vector:
        return np.asarray(-faiss.knn_hamming(self._bytes(vectors), index, 1)[0][:, 0])

    def _bytes(self, vectors: Matrix) -> Pixels:
        return np.interp(vectors, self.range_, (0, 255)).round().astype(np.uint8, order="C")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # 127 and 128 differ in every bit
        return tags


class ProductQuantisation(_NearestExample):
    """The nearest example once each is cut into `pieces`, and each piece is replaced by a centroid."""

    def __init__(self, pieces: int = 8) -> None:
        self.pieces = pieces

    def _fit(self, vectors: Matrix, labels: Indices) -> None:
        count, width = vectors.shape
        pieces = max(n for n in range(1, self.pieces + 1) if width % n == 0)
        bits = int(np.clip(np.log2(count / 2), 1, 8))  # two examples a centroid at least
        self.quantiser_ = faiss.ProductQuantizer(width, pieces, bits)
        self.quantiser_.cp.min_points_per_centroid = 1  # or it warns on stderr
        self.quantiser_.train(vectors)
        super()._fit(vectors, labels)
        del self.quantiser_

    def _index(self, examples: Matrix) -> Any:
        index = faiss.IndexFlatL2(examples.shape[1])
        index.add(self.quantiser_.decode(self.quantiser_.compute_codes(examples)))
        return index

    def _likeness(self, vectors: Matrix, index: Any) -> Vector:
        return np.asarray(-index.search(vectors, 1)[0][:, 0])


class NaiveBayes(Learner):
    """Gaussian naive Bayes, with every state equally likely beforehand."""

    def _fit(self, vectors: Matrix, labels: Indices) -> None:
        states = len(self.classes_)
        self.model_ = GaussianNB(priors=np.full(states, 1 / states)).fit(vectors.astype(float), labels)
        np.maximum(self.model_.var_, 1e-30, out=self.model_.var_)  # identical examples have no variance

    def _scores(self, vectors: Matrix) -> Matrix:
        return np.asarray(self.model_.predict_joint_log_proba(vectors))


class _Linear(Learner):
    """A linear model of the standardised embedding."""

    def _fit(self, vectors: Matrix, labels: Indices) -> None:
        self.scaler_ = StandardScaler().fit(vectors)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.weights_, self.bias_ = self._train(self.scaler_.transform(vectors), labels)

    def _scores(self, vectors: Matrix) -> Matrix:
        scores = self.scaler_.transform(vectors) @ self.weights_.T + self.bias_
        return np.asarray(np.hstack([-scores, scores]) / 2 if len(self.classes_) == 2 else scores)

    @abstractmethod
    def _train(self, vectors: Matrix, labels: Indices) -> tuple[Matrix, Vector]: ...


class NeuralNetwork(_Linear):
    """The paper's network: a linear layer of five units, then one with a unit for each state."""

    def __init__(self, hidden: int = 5, random_state: int = 0) -> None:
        self.hidden = hidden
        self.random_state = random_state

    def _train(self, vectors: Matrix, labels: Indices) -> tuple[Matrix, Vector]:
        network = MLPClassifier(
            (self.hidden,), "identity", solver="lbfgs", alpha=1.0, random_state=self.random_state
        ).fit(vectors, labels)
        (first, second), (first_bias, second_bias) = network.coefs_, network.intercepts_
        return (first @ second).T, first_bias @ second + second_bias


class Logistic(_Linear):
    """Multinomial logistic regression, with the states weighted equally."""

    def _train(self, vectors: Matrix, labels: Indices) -> tuple[Matrix, Vector]:
        model = LogisticRegression(class_weight="balanced", max_iter=1000).fit(vectors, labels)
        return model.coef_, model.intercept_
