import dagster as dg
import pytest

from latechunk import Index, UsageError
from latechunk.dagster import with_index


class Question(dg.ConfigurableResource):
    project: str
    text: str


@dg.asset(deps=["catalog"])
def best_document(question: Question) -> str:
    return Index(question.project).search(question.text, mode="keyword")[0].doc_id


def test_a_users_asset_runs_downstream_with_their_own_executor_and_resources(site, tmp_path):
    site.write("a.txt", "Zebra.")
    storage = dg.InMemoryIOManager()
    own = dg.Definitions(
        assets=[best_document],
        jobs=[dg.define_asset_job("answer", [best_document])],
        executor=dg.multiprocess_executor,
        resources={"question": Question(project=str(site.folder), text="zebra")}
        | {"io_manager": storage},
    )
    merged = with_index(own, site.folder)
    dg.Definitions.validate_loadable(merged)
    graph = merged.resolve_asset_graph()
    assert best_document.key in graph.get(dg.AssetKey("catalog")).child_keys
    update, answer = map(merged.resolve_job_def, ["update_index", "answer"])
    assert (update.executor_def.name, answer.executor_def.name) == ("in_process", "multiprocess")

    with dg.instance_for_test(temp_dir=str(tmp_path)) as instance:
        with dg.build_sensor_context(
            instance, definitions=merged, resources=merged.resources
        ) as context:
            tick = merged.resolve_sensor_def("keep_index_current").evaluate_tick(context)
        for run in tick.run_requests:
            update.execute_in_process(
                instance=instance, tags=run.tags, asset_selection=run.asset_selection
            )
        answer.execute_in_process(instance=instance)
    assert list(storage.values.values()) == ["a.txt"]


def test_names_that_collide_are_refused_and_a_prefix_mends_that(site):
    def own(**options):
        return dg.Definitions(assets=[dg.asset(name="catalog", **options)(lambda: 1)])

    job = dg.Definitions(jobs=[dg.define_asset_job("evaluate")])
    with pytest.raises(UsageError, match=r"have the asset catalog, the job evaluate\. Rename"):
        with_index(dg.Definitions.merge(own(), job), site.folder)
    merged = with_index(own(key_prefix="shop"), site.folder)
    dg.Definitions.validate_loadable(merged)
    with pytest.raises(UsageError, match="one latechunk project"):
        with_index(merged, site.folder)
