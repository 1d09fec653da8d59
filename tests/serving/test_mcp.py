import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from latechunk import Index
from latechunk_assets.serve.mcp_server import create_server


def test_an_agent_searches_and_reads_on_over_standard_io(zoo):
    arguments = ["-m", "latechunk_assets", "mcp", "--config", str(zoo.config)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    [hit] = zoo.search("grazes", neighbours=1)

    async def converse():
        async with Client(server) as client:

            async def passages(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content["passages"]

            tools = (await client.list_tools()).tools
            assert {it.name: it.annotations.read_only_hint for it in tools} == {
                "search": True,
                "read_around": True,
            }
            [found] = await passages("search", query="grazes", mode="keyword")
            assert (found["citation"], found["text"]) == ("zoo/a.md > 🦓 Animals", hit.text)
            around = await passages("read_around", chunk_id=found["chunk_id"], neighbours=1)
            assert [it["text"] for it in around] == [
                hit.before[0].text,
                hit.text,
                hit.after[0].text,
            ]
            assert [it["chunk_id"] for it in await passages("search", query="zebra", k=3)] == [
                it.chunk_id for it in zoo.search("zebra", "hybrid", k=3)
            ]
            refusal = await client.call_tool("read_around", {"chunk_id": "nothing"})
            assert refusal.is_error
            assert "No chunk has the id" in refusal.content[0].text

    asyncio.run(converse())


def test_an_agent_filters_and_is_told_what_a_reply_knows(office):
    async def search(**arguments):
        async with Client(create_server(Index(office.folder))) as client:
            return await client.call_tool("search", {"mode": "keyword"} | arguments)

    def reply(**arguments):
        return asyncio.run(search(**arguments)).structured_content

    [hit] = reply(query="parrot", where={"year": {">": 2021}})["passages"]
    assert (hit["path"], hit["metadata"], hit["copies"]) == ("rows.jsonl", {"year": 2024}, [])
    [row] = reply(query="Hull")["passages"]
    assert row["table_header"] == "Stock in tonnes\nSite | 2023 | 2024"
    nothing = {"weak": True, "notes": ["No document passes the filters."], "passages": []}
    assert reply(query="parrot", paths=[]) == nothing
    refusal = asyncio.run(search(query="parrot", path=["legal/"]))
    assert refusal.is_error
    assert "no argument 'path'" in refusal.content[0].text


def test_a_missing_extra_is_named_in_one_line(zoo, monkeypatch):
    monkeypatch.delitem(sys.modules, "latechunk_assets.serve.mcp_server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    [line] = zoo.run("mcp", status=2).stderr.splitlines()
    assert "[mcp]" in line
