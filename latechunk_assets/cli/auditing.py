"""Commands that explain the index. None of them loads the model or Dagster."""

import sys
from dataclasses import asdict

import click

from latechunk_assets.cli.common import (
    config_option,
    json_option,
    note,
    open_project,
    say,
    say_json,
    say_table,
)
from latechunk_assets.cli.reporting import report_listing, report_problems
from latechunk_assets.wording import count, some


@click.command()
@config_option
@json_option
def status(as_json: bool) -> None:
    """Show what is live, what is stale and why, and what an update would cost."""
    from latechunk_assets.pipeline.changes import pending_changes
    from latechunk_assets.pipeline.plan import make_plan
    from latechunk_assets.pipeline.status import tokens_to_encode

    project = open_project()
    plan = make_plan(project)
    live, changes = plan.live, pending_changes(project, plan)
    searched = live or project.generations.previews.get()
    notes = project.generations.notes(searched) if searched else []
    notes += filter(None, [project.labels_fault])
    if as_json:
        say_json(
            {
                "generation": live and live.number,
                "documents": live.documents if live else 0,
                "chunks": live.chunks if live else 0,
                "settings": live and live.recipe.model_dump(),
                "restored_from": live and live.restored_from,
                "kept_generations": project.generations.numbers(),
                "up_to_date": not plan.reasons,
                "reasons": plan.reasons,
                "files": asdict(changes.files) | {"skipped": plan.listing.unsupported},
                "settings_changed": [change._asdict() for change in changes.settings],
                "unmatched": plan.listing.unmatched,
                "notes": notes,
                "problems": [problem.model_dump() for problem in live.problems] if live else [],
                "tokens_to_encode": tokens_to_encode(project, plan),
            }
        )
        return
    if live:
        recipe = live.recipe
        say(f"Generation {live.number}, of {live.created_at.astimezone():%Y-%m-%d %X}", bold=True)
        say(f"  {count(live.documents, 'document')}, {count(live.chunks, 'chunk')}")
        say(f"  {recipe.model.name} @ {recipe.model.revision[:12]}, {recipe.embedding.method}")
        say(f"  {recipe.chunker.strategy} chunks of up to {recipe.chunker.max_tokens} tokens")
        if live.restored_from:
            say(f"  Restored from generation {live.restored_from}. Automatic updates are paused.")
        report_problems(live.problems)
    report_listing(plan.listing)
    for each in notes:
        note(each)
    say(f"Stale: {', '.join(plan.reasons)}." if plan.reasons else "Up to date.", bold=True)
    for line in changes.lines():
        say(f"  {line}")
    if plan.reasons:
        tokens = tokens_to_encode(project, plan)  # Last, as it reads the changed files.
        say(f"`latechunk index` would encode {count(tokens, 'token')}.")


@click.command()
@click.argument("chunk_or_doc")
@config_option
@json_option
def lineage(chunk_or_doc: str, as_json: bool) -> None:
    """Trace a chunk or a document back to its file, settings and run."""
    from latechunk_assets.store.lineage import lineage

    project = open_project()
    found = lineage(project.state, project.generations.require_live(), chunk_or_doc)
    if as_json:
        say_json(found)
        return
    document, settings = found["document"], found["settings"]
    chunker, model = settings["chunker"], settings["model"]
    say(document["doc_id"] + (" (stale)" if document["stale"] else ""), bold=True)
    say(f"  file        {document['path']}" + (f", line {n}" if (n := document["line"]) else ""))
    say(f"  SHA-256     {document['sha256']}")
    say(f"  model       {model['name']} @ {model['revision']}")
    say(f"  method      {settings['embedding']['method']}")
    say(f"  chunker     {chunker['strategy']}, up to {chunker['max_tokens']} tokens")
    say(f"  generation  {found['generation']}, published by run {found['published_by_run']}")
    for chunk in found["chunks"]:
        page = f", page {chunk['page']}" if chunk["page"] else ""
        say(f"\nChunk {chunk['chunk_id']}", bold=True)
        say(f"  section     {chunk['section']} {' > '.join(chunk['headings'])}".rstrip() + page)
        say(
            "  spans       characters {start}–{end}, tokens {token_start}–{token_end}".format(
                **chunk
            )
        )
        say("  embedded    {embedded_at:%Y-%m-%d %X} UTC by run {run_id}: {reason}".format(**chunk))
        if chunk["precision"]:
            say("  arithmetic  {precision} on {device}".format(**chunk))


@click.command()
@click.argument("query")
@config_option
@json_option
def sql(query: str, as_json: bool) -> None:
    """Run a read-only QUERY on the catalog. Try SHOW TABLES."""
    from latechunk_assets.store.sql_views import open_catalog, select

    project = open_project()
    with open_catalog(project.state, project.generations.require_live()) as catalog:
        table = select(catalog, query)
    if as_json:
        say_json(table.to_pylist())
    else:
        say_table(table.column_names, zip(*(it.to_pylist() for it in table.columns), strict=True))


@click.command()
@config_option
@json_option
def doctor(as_json: bool) -> None:
    """Check the stores against each other, and say how to mend them."""
    from latechunk_assets.pipeline.diagnosis import diagnose
    from latechunk_assets.runtime.home import damaged_databases, home_of

    project = open_project()
    findings = diagnose(project, damaged_databases(home_of(project)))
    if as_json:
        say_json([asdict(finding) for finding in findings])
    else:
        for finding in findings:
            say(f"{'FAIL' if finding.faults else 'ok  '}  {finding.check}  {some(finding.faults)}")
        for remedy in dict.fromkeys(finding.remedy for finding in findings if finding.faults):
            say(remedy, bold=True)
    if any(finding.faults for finding in findings):
        sys.exit(1)
