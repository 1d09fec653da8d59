"""What the index is made from. These assets are the user's, so we only report their changes."""

import dagster as dg

from latechunk_assets.runtime.tags import SHARDS

SPECS = [
    dg.AssetSpec(
        "source_files",
        description="The files under `source.path`, dealt out to the shards.",
        group_name="index",
        kinds={"file"},
        partitions_def=SHARDS,
    ),
    *(
        dg.AssetSpec(name, description=description, group_name=group, kinds={"file"})
        for name, group, description in (
            ("chunker_config", "index", "The `[chunker]` settings."),
            ("model_config", "index", "The model and its tokenizer, at the pinned revision."),
            ("method_config", "index", "The method, and the model's prompts and pooling."),
            ("table_config", "index", "The size of the vectors, and the keywords' language."),
            ("eval_labels", "evaluation", "Optional: the labelled questions at `eval.path`."),
            ("eval_config", "evaluation", "The searches to compare: `[eval]` and `[search]`."),
        )
    ),
]
