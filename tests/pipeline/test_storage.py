import shutil

import pytest
from support import prose

from latechunk_assets import embedder
from latechunk_assets.store import vector_cache


def test_the_state_can_lie_elsewhere_but_not_among_other_files(site, tmp_path):
    site.write("a.txt", "Zebra.")
    site.set(state={"path": "docs"})
    assert "holds other files" in site.run("status", status=2).stderr
    site.set(state={"path": str(tmp_path / "elsewhere")})
    site.update()
    assert site.found("zebra") == {"a.txt"}
    assert not (site.state / "generations").exists()


def test_the_saves_of_a_run_end_as_one_pack(site, monkeypatch):
    monkeypatch.setattr(embedder, "SECONDS_BETWEEN_SAVES", 0)
    site.write("a.txt", prose(0, 120))
    site.update()
    assert len(site.project.state.files(vector_cache.FOLDER)) == 1


def test_a_publisher_encodes_again_what_the_cache_has_lost(site, tmp_path):
    site.write("a.txt", prose(0, 30))
    site.update()
    site.project.state.delete_all(vector_cache.FOLDER)
    site.set(search={"language": "German"})
    assert site.update() > 0
    site.assert_equals_rebuild(tmp_path / "fresh")


@pytest.mark.parametrize("parts", ["*", "[fpv]*"], ids=["whole", "format, pins and vectors"])
def test_a_backup_restores_without_encoding(site, tmp_path, parts):
    site.write("a.txt", prose(0))
    site.update()
    before, copy = site.exported(), tmp_path / "copy"
    copy.mkdir()
    for part in site.state.glob(parts):
        shutil.move(part, copy)
    shutil.rmtree(site.state)
    site.set(state={"path": str(copy)})
    assert site.update() == 0
    assert site.exported() == before
    site.run("doctor")
