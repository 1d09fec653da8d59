"""Whether an evaluation is due. The sensor asks this often, so it loads nothing heavy."""

from latechunk_assets.fingerprint import file_sha256, fingerprint
from latechunk_assets.project import Project
from latechunk_assets.store import history
from latechunk_assets.store.records import Generation


def labels_fingerprint(project: Project) -> str:
    return fingerprint([file_sha256(file) for file in project.label_files])


def evaluation_inputs(project: Project, generation: Generation) -> str:
    settings = project.settings
    labels = labels_fingerprint(project)
    return fingerprint(
        generation.recipe, generation.content, labels, settings.eval, settings.search, settings.llm
    )


def is_evaluated(project: Project, inputs: str) -> bool:
    return inputs in history.read_history(project.state)["inputs"].to_pylist()[-1:]
