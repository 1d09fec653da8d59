"""What the index is made from. These assets are the user's, so we only report their changes."""

import dagster as dg

SPECS = [
    dg.AssetSpec(name, description=description, group_name=group, kinds={"file"})
    for name, group, description in (
        ("source_files", "index", "The files under `source.path`."),
        ("chunker_config", "index", "The `[chunker]` settings."),
        ("model_config", "index", "The model at its pinned revision, its profile and the method."),
        ("eval_labels", "evaluation", "The labelled questions at `eval.path`."),
    )
]
