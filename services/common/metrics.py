"""Every metric. A label's values come from a fixed list, never from a request."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from .verdicts import Kind

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"kenward_{name}", meaning, labels, registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"kenward_{name}", meaning, labels, registry=registry)

        self.request_seconds = Histogram(
            "kenward_request_seconds",
            "Time to answer a request",
            ["call"],
            registry=registry,
            buckets=_SECONDS,
        )
        self.refusals = counter("refusals", "Requests refused", "call", "cause")
        self.decisions = counter("decisions", "Decisions, by their first reason", "effect", "reason")
        self.shadow_apps = gauge("shadow_apps", "Apps in shadow mode, whose step-ups are only recorded")
        self.step_ups = counter("step_ups", "Step-ups passed", "kind")
        self.verdicts = counter("verdicts", "Verdicts that lowered a browser", "kind")
        self.findings = counter("findings", "Signs against a browser, whether or not they lowered it", "name")
        self.identify_failures = counter("identify_failures", "Fingerprints that the detector did not judge")
        self.comparisons = counter(
            "comparisons", "Fingerprints compared with an enrolled browser's", "family", "likeness"
        )
        self.enrolled_fingerprints = counter(
            "enrolled_fingerprints", "Fingerprints from enrolled keys: `accepted` or `doubted`", "family", "result"
        )
        self.classifications = counter(
            "classifications", "Fingerprints: `genuine`, `not_genuine`, `disputed` or `too_little`", "family", "result"
        )
        self.confidence = Histogram(
            "kenward_confidence",
            "How sure the classifier is of an engine",
            ["family"],
            registry=registry,
            buckets=(0.5, 0.8, 0.95, 0.99),
        )
        self.unseen_values = counter("unseen_values", "Values outside the serving model's schema", "attribute")
        self.batch_size = Histogram(
            "kenward_batch_size", "Fingerprints classified at once", registry=registry, buckets=(2, 8, 32, 128, 512)
        )
        self.model = gauge("model", "1 for the model that this detector serves", "version")
        self.model_loads = counter("model_loads", "Attempts to swap models: `swapped` or `refused`", "outcome")
        self.training_runs = counter("training_runs", "Training runs that ended", "outcome")
        self.last_training = gauge("last_training_timestamp_seconds", "When the last run to end began", "outcome")
        self.revision = gauge("revision", "The revision that this replica decides at")
        self.revision_lag = gauge("revision_lag", "Revisions that it was behind when it last looked")
        self.revision_age = gauge("revision_age_seconds", "Since this replica last confirmed it was current")
        self.outbox_bytes = gauge("outbox_bytes", "Audit records not yet shipped")
        self.messages = counter("messages", "Messages handled", "topic", "group")
        self.consumer_lag = gauge("consumer_lag", "Messages that the whole group has yet to commit", "topic", "group")
        self.dead_letters = counter("dead_letters", "Messages set aside", "topic", "group")
        # Not `job`, which is Prometheus's own label.
        self.failures = counter("failures", "Failed attempts of background work, which is tried again", "task")

        # From zero, since Prometheus sees no increase in a series that begins at one.
        self.model_loads.labels("refused")
        for kind in Kind:
            self.verdicts.labels(kind)
