"""The official Python client works the newsroom, on both transports and in both eras."""

import asyncio
import os
from typing import Any, Literal

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client


async def approve(context: Any, params: Any) -> types.ElicitResult:
    assert "block_user" in params.message
    return types.ElicitResult(action="accept", content={"confirm": True})


async def work(client: Client) -> None:
    async def outputs(tool: str, **arguments: object) -> Any:
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result
        return result.structured_content

    assert "create_article" in [tool.name for tool in (await client.list_tools()).tools]
    draft = (await outputs("create_article", title="Ferry", body="It sails."))[
        "content"
    ]
    await outputs("set_field", content=draft["handle"], field="priority", value="3")
    published = await outputs("publish_content", content=draft["handle"])
    read = await outputs("get_content", content=published["id"])
    assert read["fields"]["priority"] == 3
    assert (await client.call_tool("slugify", {"titel": "x"})).is_error
    assert (await client.call_tool("chart_content")).content[1].type == "image"
    assert not (await outputs("block_user", user="ben", blocked=False))["blocked"]

    steps: list[float] = []

    async def note(progress: float, total: float | None, message: str | None) -> None:
        steps.append(progress)

    await client.call_tool("rebuild_index", progress_callback=note)
    assert steps


async def read_a_refusal(client: Client) -> None:
    try:
        await client.call_tool("slugify", {"text": "a" * (5 << 20)})
    except MCPError as error:
        assert error.code == 413 and "larger than the limit" in error.message, error
    else:
        raise AssertionError("5 MiB were taken")


async def main() -> None:
    database = f"{os.environ['WORK']}/python.db"
    stdio = StdioServerParameters(
        command=f"{os.environ['BIN']}/newsroom",
        args=["mcp", "--as", "root", "--database", database],
    )
    headers = {"Authorization": f"Bearer {os.environ['TOKEN_root']}"}
    eras: dict[Literal["legacy", "auto"], str] = {
        "legacy": "2025-11-25",
        "auto": "2026-07-28",
    }
    for mode, version in eras.items():
        async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
            url = f"{os.environ['NEWSROOM']}/mcp"
            for server in (stdio, streamable_http_client(url, http_client=http)):
                async with Client(
                    server, mode=mode, elicitation_callback=approve
                ) as client:
                    assert client.protocol_version == version
                    await work(client)
                    if server is not stdio:
                        await read_a_refusal(client)
        print(f"Python client, {version}: stdio and HTTP work")


if __name__ == "__main__":
    asyncio.run(main())
