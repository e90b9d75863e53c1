# Written by `make keywords` from the options' declarations.
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Protocol, SupportsIndex, TypedDict

from typing_extensions import Unpack as Unpack

class ClassLabel(Protocol):
    @property
    def names(self) -> Any: ...

class AgreementKeywords(TypedDict, total=False):
    scheme: str | type | None
    suffix: bool | None
    match: str | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    min_overlap: float | None
    repair: str | None
    type_map: Mapping[str, str | None] | None
    tag_column: str | int | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    alternative_tags: str | None
    resamples: SupportsIndex | None
    seed: SupportsIndex | None

class AuditKeywords(TypedDict, total=False):
    top: SupportsIndex | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    level: str | None
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    ignore: int | str | Collection[int | str] | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: Iterable[str] | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    alternative_tags: str | None
    prediction_column: str | int | None
    prediction_token_column: str | int | None
    prediction_offsets: str | None
    prediction_select: str | None
    allow_different_tokens: bool | None
    output_format: str | None
    unaligned: str | None
    unknown_types: str | None
    type_names: str | Mapping[str, str] | None
    price: tuple[float, float] | str | None
    folds: SupportsIndex | None
    folds_dir: str | PathLike[str] | None
    seed: SupportsIndex | None
    epochs: SupportsIndex | None
    patience: SupportsIndex | None
    learning_rate: float | None
    batch_size: SupportsIndex | None
    weight_decay: float | None
    schedule: str | None
    warmup: float | None
    crf: bool | None
    held_out: float | None
    revision: str | None
    device: object
    dtype: str | None
    trust_remote_code: bool | None
    max_length: SupportsIndex | None
    batch_tokens: SupportsIndex | None
    feed: str | None
    aggregation: str | None
    progress: bool | None

class BenchmarkKeywords(TypedDict, total=False):
    setting: Iterable[str] | None
    seeds: SupportsIndex | None
    train_size: int | Iterable[int] | None
    keep_models: bool | None
    source_epochs: SupportsIndex | None
    upsample: SupportsIndex | None
    language_cap: SupportsIndex | None
    share: float | None
    epochs: SupportsIndex | None
    patience: SupportsIndex | None
    learning_rate: float | None
    batch_size: SupportsIndex | None
    weight_decay: float | None
    schedule: str | None
    warmup: float | None
    crf: bool | None
    held_out: float | None
    revision: str | None
    device: object
    dtype: str | None
    trust_remote_code: bool | None
    max_length: SupportsIndex | None
    batch_tokens: SupportsIndex | None
    onnx: str | PathLike[str] | None
    feed: str | None
    aggregation: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    llm: bool | None
    prompt: str | PathLike[str] | None
    shots: SupportsIndex | None
    max_new_tokens: SupportsIndex | None
    per_type: bool | None
    thinking: bool | None
    endpoint: str | None
    api_key_env: str | None
    concurrency: SupportsIndex | None
    timeout: float | None
    retries: SupportsIndex | None
    temperature: float | None
    price: tuple[float, float] | str | None
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    alternative_tags: str | None
    data_labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    repair: str | None
    repair_references: str | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    output_format: str | None
    unaligned: str | None
    unknown_types: str | None
    type_names: str | Mapping[str, str] | None
    progress: bool | None

class CalibrationKeywords(TypedDict, total=False):
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    ignore: int | str | Collection[int | str] | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    level: str | None

class CatalogueKeywords(TypedDict, total=False):
    data_dir: str | PathLike[str] | None
    ontology: str | None

class CompareKeywords(TypedDict, total=False):
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    level: str | None
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    ignore: int | str | Collection[int | str] | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: Iterable[str] | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    alternative_tags: str | None
    prediction_column: str | int | None
    prediction_token_column: str | int | None
    prediction_offsets: str | None
    prediction_select: str | None
    allow_different_tokens: bool | None
    output_format: str | None
    unaligned: str | None
    unknown_types: str | None
    type_names: str | Mapping[str, str] | None
    price: tuple[float, float] | str | None
    require: str | Iterable[str] | None
    fail_under: float | None
    guard: str | Iterable[str] | None
    fail_if_worse: bool | None
    redaction: bool | None
    sensitive: Iterable[str] | None
    no_text: bool | None

class ComputeMetricsKeywords(TypedDict, total=False):
    mode: str | None
    sample_weight: None
    zero_division: float | str | None
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    ignore: int | str | Collection[int | str] | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    level: str | None

class ConvertKeywords(TypedDict, total=False):
    scheme: str | type | None
    from_scheme: str | type | None
    repair: str | None
    lossy: bool | None
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    alternative_tags: str | None

class EncodeDatasetKeywords(TypedDict, total=False):
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    alternative_tags: str | None

class FamiliarityKeywords(TypedDict, total=False):
    type_map: Mapping[str, str | None] | None
    revision: str | None
    device: object
    trust_remote_code: bool | None
    split: str | None
    data_dir: str | PathLike[str] | None
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    alternative_tags: str | None

class GateKeywords(TypedDict, total=False):
    require: str | Iterable[str] | None
    fail_under: float | None

class GeneratedKeywords(TypedDict, total=False):
    output_format: str | None
    unaligned: str | None
    unknown_types: str | None
    ontology: Iterable[str] | None
    type_names: str | Mapping[str, str] | None
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    ignore: int | str | Collection[int | str] | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    level: str | None

class LoadDatasetKeywords(TypedDict, total=False):
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    alternative_tags: str | None
    scheme: str | type | None
    suffix: bool | None
    ignore: int | str | Collection[int | str] | None

class LoadRunKeywords(TypedDict, total=False):
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    level: str | None
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    ignore: int | str | Collection[int | str] | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    output_format: str | None
    unaligned: str | None
    unknown_types: str | None
    ontology: Iterable[str] | None
    type_names: str | Mapping[str, str] | None
    by: str | None
    redaction: bool | None
    sensitive: Iterable[str] | None
    leak_target: float | Mapping[str, float] | None
    no_text: bool | None
    require: str | Iterable[str] | None
    fail_under: float | None

class OverlapKeywords(TypedDict, total=False):
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    alternative_tags: str | None

class PatchKeywords(TypedDict, total=False):
    split: str | None
    data_dir: str | PathLike[str] | None
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    alternative_tags: str | None

class RedactionKeywords(TypedDict, total=False):
    sensitive: Iterable[str] | None
    no_text: bool | None
    resamples: SupportsIndex | None
    seed: SupportsIndex | None
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    ignore: int | str | Collection[int | str] | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    level: str | None

class ReportKeywords(TypedDict, total=False):
    train: object
    resamples: SupportsIndex | None
    seed: SupportsIndex | None
    redaction: bool | None
    sensitive: Iterable[str] | None
    leak_target: float | Mapping[str, float] | None
    no_text: bool | None
    require: str | Iterable[str] | None
    fail_under: float | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    level: str | None
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    ignore: int | str | Collection[int | str] | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: Iterable[str] | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    alternative_tags: str | None
    prediction_column: str | int | None
    prediction_token_column: str | int | None
    prediction_offsets: str | None
    prediction_select: str | None
    allow_different_tokens: bool | None
    output_format: str | None
    unaligned: str | None
    unknown_types: str | None
    type_names: str | Mapping[str, str] | None
    by: str | None
    price: tuple[float, float] | str | None

class RobustnessKeywords(TypedDict, total=False):
    changes: Iterable[str | Callable[[str], str]] | Callable[[str], str] | None
    names: Mapping[str, Iterable[str]] | str | PathLike[str] | None
    overwrite: bool | None
    distributed: bool | None
    revision: str | None
    device: object
    dtype: str | None
    trust_remote_code: bool | None
    max_length: SupportsIndex | None
    batch_tokens: SupportsIndex | None
    onnx: str | PathLike[str] | None
    feed: str | None
    aggregation: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    llm: bool | None
    prompt: str | PathLike[str] | None
    shots: SupportsIndex | None
    max_new_tokens: SupportsIndex | None
    batch_size: SupportsIndex | None
    per_type: bool | None
    thinking: bool | None
    endpoint: str | None
    api_key_env: str | None
    concurrency: SupportsIndex | None
    timeout: float | None
    retries: SupportsIndex | None
    temperature: float | None
    price: tuple[float, float] | str | None
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    alternative_tags: str | None
    data_labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    ignore: int | str | Collection[int | str] | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    output_format: str | None
    unaligned: str | None
    unknown_types: str | None
    type_names: str | Mapping[str, str] | None
    by: str | None
    train: object
    resamples: SupportsIndex | None
    seed: SupportsIndex | None
    tokenizer: object
    progress: bool | None
    data_offsets: str | None
    all_aggregations: bool | None

class RunKeywords(TypedDict, total=False):
    revision: str | None
    device: object
    dtype: str | None
    trust_remote_code: bool | None
    max_length: SupportsIndex | None
    batch_tokens: SupportsIndex | None
    onnx: str | PathLike[str] | None
    feed: str | None
    aggregation: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    llm: bool | None
    prompt: str | PathLike[str] | None
    shots: SupportsIndex | None
    max_new_tokens: SupportsIndex | None
    batch_size: SupportsIndex | None
    per_type: bool | None
    thinking: bool | None
    endpoint: str | None
    api_key_env: str | None
    concurrency: SupportsIndex | None
    timeout: float | None
    retries: SupportsIndex | None
    temperature: float | None
    price: tuple[float, float] | str | None
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    alternative_tags: str | None
    data_labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    ignore: int | str | Collection[int | str] | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    output_format: str | None
    unaligned: str | None
    unknown_types: str | None
    type_names: str | Mapping[str, str] | None
    by: str | None
    tokenizer: object
    overwrite: bool | None
    progress: bool | None
    distributed: bool | None
    train: object
    data_offsets: str | None
    all_aggregations: bool | None
    resamples: SupportsIndex | None
    seed: SupportsIndex | None
    redaction: bool | None
    sensitive: Iterable[str] | None
    leak_target: float | Mapping[str, float] | None
    require: str | Iterable[str] | None
    fail_under: float | None

class ScoreFilesKeywords(TypedDict, total=False):
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    level: str | None
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    ignore: int | str | Collection[int | str] | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: Iterable[str] | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    alternative_tags: str | None
    prediction_column: str | int | None
    prediction_token_column: str | int | None
    prediction_offsets: str | None
    prediction_select: str | None
    allow_different_tokens: bool | None
    output_format: str | None
    unaligned: str | None
    unknown_types: str | None
    type_names: str | Mapping[str, str] | None
    by: str | None
    price: tuple[float, float] | str | None
    train: object
    redaction: bool | None
    sensitive: Iterable[str] | None
    leak_target: float | Mapping[str, float] | None
    no_text: bool | None
    require: str | Iterable[str] | None
    fail_under: float | None

class ScoreKeywords(TypedDict, total=False):
    scheme: str | type | None
    scheme_references: str | type | None
    suffix: bool | None
    repair: str | None
    repair_references: str | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    ignore: int | str | Collection[int | str] | None
    match: str | None
    prediction_map: Mapping[str, str | None] | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    level: str | None

class StatsKeywords(TypedDict, total=False):
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    alternative_tags: str | None
    scheme: str | type | None
    suffix: bool | None
    ignore: int | str | Collection[int | str] | None

class TrainKeywords(TypedDict, total=False):
    validation: object
    test: object
    seed: SupportsIndex | None
    overwrite: bool | None
    distributed: bool | None
    epochs: SupportsIndex | None
    patience: SupportsIndex | None
    learning_rate: float | None
    batch_size: SupportsIndex | None
    weight_decay: float | None
    schedule: str | None
    warmup: float | None
    crf: bool | None
    held_out: float | None
    split: str | None
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    alternative_tags: str | None
    revision: str | None
    device: object
    dtype: str | None
    trust_remote_code: bool | None
    max_length: SupportsIndex | None
    batch_tokens: SupportsIndex | None
    feed: str | None
    aggregation: str | None
    protocol: str | None
    taxonomy: str | Mapping[str, str] | Mapping[str, Sequence[str]] | None
    repair: str | None
    repair_references: str | None
    match: str | None
    type_map: Mapping[str, str | None] | None
    types: Iterable[str] | None
    exclude_types: Iterable[str] | None
    macro_over: str | None
    zero_division: float | None
    threshold: float | Mapping[str, float] | None
    min_overlap: float | None
    overlap_of: str | None
    beta: float | None
    progress: bool | None

class TransformKeywords(TypedDict, total=False):
    data_dir: str | PathLike[str] | None
    limit: SupportsIndex | None
    ontology: str | None
    level: str | None
    partition: str | PathLike[str] | None
    mentions: str | None
    boundary: str | None
    kinds: Iterable[str] | None
    input_format: str | None
    encoding: str | None
    token_column: str | int | None
    tag_column: str | int | None
    sentence_column: str | int | None
    id_field: str | None
    document_field: str | None
    select: str | None
    header: bool | None
    offsets: str | None
    span_fields: str | Iterable[str | int] | None
    cover_gaps: bool | None
    labels: Iterable[str] | Mapping[Any, str] | ClassLabel | None
    alternative_tags: str | None
