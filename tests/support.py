"""Small models, made-up text, and a project that tests can edit and index."""

import json
import random
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import tomlkit
from click.testing import CliRunner

from latechunk_assets.cli import main
from latechunk_assets.encoding.models.model_files import hub_model_folder
from latechunk_assets.export.parquet import export_parquet
from latechunk_assets.pipeline.catalog import check_draft, draft_generation, publish
from latechunk_assets.pipeline.preview import publish_preview
from latechunk_assets.pipeline.stages import Stages
from latechunk_assets.pipeline.update import update
from latechunk_assets.project import Project
from latechunk_assets.retrieval.options import SearchOptions
from latechunk_assets.retrieval.searcher import Searcher

GRANITE = "ibm-granite/granite-embedding-small-english-r2"
DATA = Path(__file__).parent.parent / "data"
WORDS = [
    "harbour",
    "crane",
    "ledger",
    "winter",
    "orchard",
    "signal",
    "copper",
    "lantern",
    "meadow",
    "engine",
    "river",
    "pencil",
    "market",
    "garden",
    "bridge",
    "letter",
    "window",
    "stone",
    "forest",
    "ticket",
    "bottle",
    "camera",
    "island",
    "mirror",
]


def paragraph(rng, sentences=3):
    def sentence():
        return " ".join(rng.choices(WORDS, k=rng.randint(5, 16))).capitalize() + "."

    return " ".join(sentence() for _ in range(sentences))


def prose(seed, paragraphs=4):
    rng = random.Random(seed)
    return "\n\n".join(paragraph(rng, rng.randint(1, 6)) for _ in range(paragraphs))


def save_tiny_model(folder, seed=0, kind="modernbert", pooling="mean", context=2048, **options):
    """A real architecture with a few random weights, laid out as sentence-transformers does."""
    import torch
    from transformers import AutoConfig, AutoModel

    shape = {"hidden_size": 32, "intermediate_size": 48, "num_attention_heads": 2}
    shape |= {"num_hidden_layers": 3, "vocab_size": 50368, "initializer_range": 0.2}
    if kind == "modernbert":
        shape["local_attention"] = 16
    torch.manual_seed(seed)
    config = AutoConfig.for_model(kind, max_position_embeddings=context, **shape | options)
    AutoModel.from_config(config).save_pretrained(folder)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hub_model_folder(GRANITE, None, weights=False) / name, folder / name)
    modules = [
        {"path": "", "type": "sentence_transformers.models.Transformer"},
        {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
    ]
    flag = {"mean": "pooling_mode_mean_tokens", "cls": "pooling_mode_cls_token"}[pooling]
    prompts = {"prompts": {"query": "query: ", "document": "passage: "}}
    (folder / "1_Pooling").mkdir(exist_ok=True)
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1_Pooling/config.json").write_text(json.dumps({flag: True}))
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    return folder


def carry_out(project, plan, allow_shrink):
    """Each planned asset's work, as Dagster does it. A test holds the two to the same steps."""
    tokens = 0
    for run in plan.runs:
        stages = Stages(Project.open(project.config_file), "test")
        for asset in run.assets:
            if asset == "late_chunked_vectors":
                publish_preview(stages, run.shards)
                list(stages.embed_shards(list(run.shards)))
            elif asset == "vector_table":
                draft_generation(stages, allow_shrink=allow_shrink)
                check_draft(stages).raise_if_failed()
            elif asset == "catalog":
                publish(stages, allow_shrink=allow_shrink, end_rollback=True)
            else:
                list(map(getattr(stages, asset), run.shards))
        tokens += stages.embedder.usage.tokens_encoded
    return tokens


class Site:
    """A project folder, with its source in `docs`."""

    def __init__(self, folder, model):
        self.folder, self.docs = folder, folder / "docs"
        self.config, self.state = folder / "latechunk.toml", folder / ".latechunk"
        self.docs.mkdir(parents=True)
        self.settings = {}
        self.set(source={"path": "docs"}, model={"name": str(model), "precision": "float32"})
        self.set(state={"shards": 2})

    def set(self, **tables):
        for name, values in tables.items():
            self.settings[name] = self.settings.get(name, {}) | values
        self.config.write_text(tomlkit.dumps(self.settings))

    def write(self, name, text):
        (self.docs / name).parent.mkdir(parents=True, exist_ok=True)
        (self.docs / name).write_text(text, encoding="utf-8")

    def write_rows(self, name, rows):
        self.write(name, "".join(json.dumps(row) + "\n" for row in rows))

    @property
    def project(self):
        return Project.open(self.config)

    def run(self, *arguments, status=0):
        result = CliRunner().invoke(
            main, [*map(str, arguments), "--config", str(self.config)], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "latechunk_assets", *map(str, arguments)]
        # A process that was started in the background would pass on its deafness to Ctrl-C.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return subprocess.Popen(command, cwd=self.folder, start_new_session=True, **options)

    def update(self, allow_shrink=False):
        """`latechunk index`, without the second that Dagster takes. Returns the tokens encoded."""
        return update(self.project, partial(carry_out, allow_shrink=allow_shrink))[1]

    def search(self, query, mode="keyword", **options):
        return next(Searcher(self.project).search([query], SearchOptions(mode=mode, **options)))

    def found(self, query, **options):
        return {hit.doc_id for hit in self.search(query, **options)}

    def exported(self):
        file = self.folder / "export.parquet"
        export_parquet(self.project, file)
        return sorted(
            pq.read_table(file).to_pylist(), key=lambda row: (row["doc_id"], row["start"])
        )

    def rebuilt(self, scratch):
        fresh = Site(scratch, "unset")
        fresh.set(**self.settings)
        fresh.set(source={"path": str(self.docs)})
        fresh.update()
        return fresh

    def assert_equals_rebuild(self, scratch):
        ours, theirs = self.exported(), self.rebuilt(scratch).exported()
        cosines = [
            np.dot(a.pop("vector"), b.pop("vector")) for a, b in zip(ours, theirs, strict=True)
        ]
        assert ours == theirs
        assert min(cosines, default=1) >= 0.999


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)
    return result
